package dev.weir.agent.hook.library.resteasy;

import dev.weir.agent.hook.HookContext;
import dev.weir.agent.hook.InboundLayer;
import dev.weir.agent.hook.InboundRequest;
import dev.weir.agent.hook.InboundResponse;
import dev.weir.agent.hook.Invocation;
import dev.weir.agent.hook.library.jaxrs.JaxRsCall;
import dev.weir.agent.hook.library.jaxrs.JaxRsExchange;
import dev.weir.agent.hook.library.jaxrs.JaxRsHook;
import dev.weir.rules.http.SyntheticResponse;
import jakarta.ws.rs.container.ContainerRequestContext;
import jakarta.ws.rs.core.Response;
import java.io.IOException;
import java.io.OutputStream;
import java.lang.reflect.Constructor;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jboss.resteasy.core.ResourceMethodInvoker;
import org.jboss.resteasy.spi.HttpRequest;
import org.jboss.resteasy.spi.HttpResponse;
import org.jspecify.annotations.Nullable;

/**
 * Hooks RESTEasy before its first filters, where it calls a sub-resource locator or a resource
 * method, and where it responds.
 */
public final class ResteasyHook extends JaxRsHook {
  /**
   * Set once RESTEasy has been the outermost layer of any request. Until then there is no outcome
   * to report, so the response hooks skip the attribute lookup.
   */
  private static volatile boolean hasBeenOutermost;

  private final Constructor<? extends ContainerRequestContext> requestContextConstructor;
  private final DispatchStep step;

  /** The part of RESTEasy's request processing that a hook instance is woven into. */
  private enum DispatchStep {
    PREPROCESS,
    CALL_LOCATOR,
    CALL_RESOURCE_METHOD,
    WRITE_RESPONSE,
    DELIVER_ASYNC_EXCEPTION
  }

  public ResteasyHook(HookContext context) throws ReflectiveOperationException {
    super(context);
    step =
        switch (context.getMethodName()) {
          case "preprocess" -> DispatchStep.PREPROCESS;
          case "resolveTargetFromLocator", "createResource" -> DispatchStep.CALL_LOCATOR;
          case "invokeOnTargetAfterFilter" -> DispatchStep.CALL_RESOURCE_METHOD;
          case "writeNomapResponse" -> DispatchStep.WRITE_RESPONSE;
          default -> DispatchStep.DELIVER_ASYNC_EXCEPTION;
        };
    requestContextConstructor =
        loadRequestContextClass()
            .asSubclass(ContainerRequestContext.class)
            .getConstructor(HttpRequest.class);
  }

  @Override
  public @Nullable Consumer<Invocation> onEnter(Invocation invocation)
      throws IOException, ReflectiveOperationException {
    return switch (step) {
      case PREPROCESS -> InboundLayer.hasRules(getEngine()) ? onRequest(invocation) : null;
      case CALL_LOCATOR -> expectLocatorCall(findExchange(invocation.getArgument(0)));
      case CALL_RESOURCE_METHOD -> onInvoke(invocation);
      case WRITE_RESPONSE -> reportOnExit(invocation.getArgument(1), ResteasyHook::reportResponse);
      case DELIVER_ASYNC_EXCEPTION ->
          reportOnExit(invocation.getArgument(0), (layer, exited) -> layer.completeWithStatus(500));
    };
  }

  @Override
  protected void setResponse(Invocation invocation, Response response) {
    HttpRequest request = (HttpRequest) invocation.getArgument(0);
    boolean suspended = request.getAsyncContext().isSuspended();
    invocation.setResult(suspended ? null : response);
    if (suspended) {
      request.getAsyncContext().getAsyncResponse().resume(response);
    }
  }

  private @Nullable Consumer<Invocation> onRequest(Invocation invocation)
      throws IOException, ReflectiveOperationException {
    HttpRequest request = (HttpRequest) invocation.getArgument(0);
    HttpResponse response = (HttpResponse) invocation.getArgument(1);
    ContainerRequestContext requestContext = requestContextConstructor.newInstance(request);
    JaxRsExchange exchange =
        JaxRsExchange.of(
            getEngine(),
            request.getAttribute(InboundRequest.ATTRIBUTE),
            () -> requestContext,
            () -> JaxRsCall.of(requestContext, request.getRemoteAddress()),
            inbound -> inbound.writeQuotaHeaders(response.getOutputHeaders()::putSingle));
    request.setAttribute(JaxRsExchange.ATTRIBUTE, exchange);
    exchange.observeBody(request::getInputStream, request::setInputStream);
    InboundLayer layer = exchange.getLayer();
    if (layer.isOutermost() && !hasBeenOutermost) {
      hasBeenOutermost = true;
    }
    SyntheticResponse refusal = exchange.decideRequestStage();
    if (refusal != null) {
      invocation.setResult(null);
      writeRefusal(refusal, response);
    }
    if (!layer.isOutermost()) {
      InboundResponse events = layer.getRequest().getResponse();
      events.onInnerHandlerStart();
      return exited -> events.onInnerHandlerEnd();
    }
    return exited -> {
      if (exited.getThrown() != null || !request.getAsyncContext().isSuspended()) {
        layer.completeWithResponse(
            exited.getThrown() == null ? response.getStatus() : 500,
            name -> response.getOutputHeaders().getFirst(name));
      }
    };
  }

  private @Nullable Consumer<Invocation> onInvoke(Invocation invocation) {
    JaxRsExchange exchange = findExchange(invocation.getArgument(0));
    ResourceMethodInvoker invoker = (ResourceMethodInvoker) invocation.getReceiver();
    return exchange == null
        ? null
        : guardResourceMethod(invocation, exchange, invocation.getArgument(2), invoker.getMethod());
  }

  /** Finds the exchange on entry, because a container may recycle {@code request} before exit. */
  private static @Nullable Consumer<Invocation> reportOnExit(
      Object request, BiConsumer<InboundLayer, Invocation> reporter) {
    JaxRsExchange exchange = hasBeenOutermost ? findExchange(request) : null;
    return exchange == null || !exchange.getLayer().isOutermost()
        ? null
        : exited -> reporter.accept(exchange.getLayer(), exited);
  }

  /** Reports nothing if the write threw, because RESTEasy then writes another response. */
  private static void reportResponse(InboundLayer layer, Invocation invocation) {
    Response response = (Response) invocation.getArgument(0);
    if (invocation.getThrown() == null) {
      layer.completeWithResponse(response.getStatus(), response.getMetadata()::getFirst);
    }
  }

  private static @Nullable JaxRsExchange findExchange(Object request) {
    Object attribute = ((HttpRequest) request).getAttribute(JaxRsExchange.ATTRIBUTE);
    return attribute instanceof JaxRsExchange exchange ? exchange : null;
  }

  /** RESTEasy 3 has this class in the parent package. */
  private static Class<?> loadRequestContextClass() throws ClassNotFoundException {
    try {
      return Class.forName(
          "org.jboss.resteasy.core.interception.jaxrs.ResponseContainerRequestContext");
    } catch (ClassNotFoundException absentInVersion3) {
      return Class.forName("org.jboss.resteasy.core.interception.ResponseContainerRequestContext");
    }
  }

  private static void writeRefusal(SyntheticResponse refusal, HttpResponse response)
      throws IOException {
    response.setStatus(refusal.status());
    refusal.headers().forEach(response.getOutputHeaders()::putSingle);
    OutputStream body = response.getOutputStream();
    if (body != null && !refusal.body().isEmpty()) {
      body.write(refusal.encodeBody());
    }
  }
}
