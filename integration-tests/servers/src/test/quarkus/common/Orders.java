package com.shop.quarkus;

import io.quarkus.security.Authenticated;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.POST;
import jakarta.ws.rs.Path;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Semaphore;

/** The shop's JAX-RS resource. The first path segment only selects the rule under test. */
@Path("/api/{rule}")
public class Orders {
  private static final Semaphore RELEASES = new Semaphore(0);

  @GET
  @Path("ok")
  public String getOk() {
    return "ok";
  }

  @GET
  @Path("throw")
  public String throwError() {
    throw new IllegalStateException("Simulated application error");
  }

  @GET
  @Path("quote")
  public String getQuote() {
    return Quotes.quoteByAccount();
  }

  @GET
  @Path("async-quote")
  public CompletionStage<String> getQuoteAsync() {
    return CompletableFuture.completedFuture(Quotes.quoteByAccount());
  }

  @GET
  @Path("user-quote")
  @Authenticated
  public String getUserQuote() {
    return Quotes.quoteByUser();
  }

  @GET
  @Path("secured")
  @Authenticated
  public String getSecured() {
    return "ok";
  }

  @POST
  @Path("echo")
  public String echoBody(String body) {
    return body + " on " + Thread.currentThread().getName();
  }

  @GET
  @Path("hold")
  public String holdWorker() {
    return awaitRelease("/api/permit/hold");
  }

  @GET
  @Path("release")
  public String releaseWorker() {
    RELEASES.release();
    return "ok";
  }

  /** Prints {@code path}, and blocks until the next {@link #releaseWorker}. */
  static String awaitRelease(String path) {
    System.out.println("holding " + path);
    RELEASES.acquireUninterruptibly();
    return "ok";
  }
}
