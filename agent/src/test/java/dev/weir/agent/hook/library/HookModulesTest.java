package dev.weir.agent.hook.library;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import dev.weir.agent.hook.Hook;
import dev.weir.agent.hook.HookContext;
import dev.weir.agent.hook.HookModule;
import dev.weir.agent.hook.HookPoint;
import dev.weir.agent.hook.Invocation;
import java.lang.reflect.Proxy;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;

class HookModulesTest {
  private static final JavaClasses LIBRARY_CLASSES =
      new ClassFileImporter()
          .withImportOption(ImportOption.Predefined.DO_NOT_INCLUDE_TESTS)
          .importPackagesOf(HookModules.class);

  @Test
  void modulesReferenceNoLibraryAndNoHookClass() {
    DescribedPredicate<JavaClass> isPartOfModule =
        DescribedPredicate.describe(
            "are modules or nested in one",
            type -> type.getEnclosingClass().orElse(type).isAssignableTo(HookModule.class));
    classes()
        .that(isPartOfModule)
        .should()
        .onlyDependOnClassesThat(
            isPartOfModule.or(
                JavaClass.Predicates.resideInAnyPackage("java..", "dev.weir.agent.hook")))
        .check(LIBRARY_CLASSES);
  }

  /** Hooks are named in strings, which the compiler does not check. */
  @Test
  void everyHookPointNamesAnExistingHook() throws ReflectiveOperationException {
    HookContext context = createVerifyingContext();
    for (HookModule module : HookModules.createAll()) {
      for (HookPoint hookPoint : module.getHookPoints()) {
        assertThat(hookPoint.hookFactory().createHook(context, /* usesJavax= */ false))
            .isInstanceOf(NoOpHook.class);
      }
    }
  }

  /** Returns a context that checks each requested hook class instead of instantiating it. */
  private static HookContext createVerifyingContext() {
    return (HookContext)
        Proxy.newProxyInstance(
            HookModulesTest.class.getClassLoader(),
            new Class<?>[] {HookContext.class},
            (proxy, method, arguments) -> {
              if (method.getName().equals("getDeclaringClass")) {
                return HookModulesTest.class;
              }
              Class<?> hookClass =
                  Class.forName(
                      (String) arguments[1], false, HookModulesTest.class.getClassLoader());
              assertThat(hookClass.getConstructor(HookContext.class).getDeclaringClass())
                  .isAssignableTo(Hook.class)
                  .isPublic();
              return new NoOpHook();
            });
  }

  private static final class NoOpHook implements Hook<Object> {
    @Override
    public @Nullable Object onEnter(Invocation invocation) {
      return null;
    }
  }
}
