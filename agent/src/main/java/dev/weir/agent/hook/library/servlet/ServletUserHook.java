package dev.weir.agent.hook.library.servlet;

import dev.weir.agent.hook.Hook;
import dev.weir.agent.hook.HookContext;
import dev.weir.agent.hook.InboundLayer;
import dev.weir.agent.hook.InboundRequest;
import dev.weir.agent.hook.Invocation;
import dev.weir.agent.hook.PrincipalCall;
import dev.weir.agent.hook.RequestScope;
import dev.weir.rules.call.Call;
import dev.weir.rules.engine.Admission;
import dev.weir.rules.engine.Engine;
import dev.weir.rules.model.DecisionStage;
import jakarta.servlet.DispatcherType;
import jakarta.servlet.ServletResponse;
import jakarta.servlet.ServletResponseWrapper;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.security.Principal;
import org.jspecify.annotations.Nullable;

/**
 * Runs after the filters, where {@code user} is known. Decides the rules that use it, and passes it
 * to {@code method} rules.
 */
public final class ServletUserHook implements Hook<RequestScope.Binding> {
  private final Engine engine;

  public ServletUserHook(HookContext context) {
    engine = context.getEngine();
  }

  @Override
  public RequestScope.@Nullable Binding onEnter(Invocation invocation) {
    if (!(engine.isStageActive(DecisionStage.USER) || InboundLayer.isScopeRequired(engine))
        || !(invocation.getArgument(0) instanceof HttpServletRequest request)
        || !(invocation.getArgument(1) instanceof HttpServletResponse response)
        || !(request.getAttribute(InboundRequest.ATTRIBUTE) instanceof InboundRequest inbound)) {
      return null;
    }
    if (inbound.isUserDecisionRequired() && isRefusable(request.getDispatcherType())) {
      Principal user = request.getUserPrincipal();
      if (user != null
          || !(canAuthenticateLater(invocation.getReceiver().getClass())
              || canFallThroughToResteasy(response))) {
        decideUserStage(
            invocation, inbound, new PrincipalCall(inbound.getCall(), () -> user), response);
      }
    }
    return inbound.bindScope(request::getUserPrincipal);
  }

  @Override
  public void onExit(Invocation invocation, RequestScope.Binding scopeBinding) {
    scopeBinding.close();
  }

  private static void decideUserStage(
      Invocation invocation, InboundRequest inbound, Call call, HttpServletResponse response) {
    Admission admission = inbound.admit(DecisionStage.USER, call);
    if (admission.getRefusal() != null) {
      ServletRefusalWriter.writeRefusal(
          admission.createRefusalResponse(call), response, invocation);
    }
  }

  /**
   * Excludes error pages, which follow a filter's own refusal, and includes, which cannot set a
   * status.
   */
  private static boolean isRefusable(DispatcherType dispatcherType) {
    return dispatcherType != DispatcherType.ERROR && dispatcherType != DispatcherType.INCLUDE;
  }

  /** Quarkus offers a GET to the default servlet first, and runs RESTEasy if that responds 404. */
  private static boolean canFallThroughToResteasy(ServletResponse response) {
    return response instanceof ServletResponseWrapper wrapper
        && (wrapper.getClass().getName().startsWith("io.quarkus.resteasy.")
            || canFallThroughToResteasy(wrapper.getResponse()));
  }

  /**
   * A filter of the servlet's framework may still authenticate the user, so that framework's hook
   * decides instead. RESTEasy's is the only JAX-RS servlet that reaches this hook.
   */
  private static boolean canAuthenticateLater(@Nullable Class<?> servletClass) {
    return servletClass != null
        && (servletClass.getName().startsWith("org.jboss.resteasy.")
            || servletClass.getName().startsWith("io.micronaut.servlet.")
            || canAuthenticateLater(servletClass.getSuperclass()));
  }
}
