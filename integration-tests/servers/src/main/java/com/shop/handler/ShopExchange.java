package com.shop.handler;

import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** One request on a server's own handler API, as {@link HandlerShop} needs it. */
interface ShopExchange {
  @Nullable String getQuery();

  /**
   * Returns the query parameter {@code id}, or else the cookie {@code id}, as the server parses it.
   */
  String readId();

  /** Blocks until the whole body has arrived. */
  byte[] readBody() throws IOException;

  void addHeader(String name, String value);

  /** Sends a whole response, and ends the request. */
  void sendResponse(int status, String body) throws IOException;

  /**
   * Sends {@code bytes} as part of a 200 response of unknown length, and blocks until they are
   * flushed.
   */
  void sendPart(byte[] bytes) throws IOException;

  /** Ends the request after {@link #sendPart}. */
  void endResponse() throws IOException;

  /**
   * Keeps the request open after its handler has returned, and runs {@code task} on another thread.
   */
  void continueAsync(Runnable task);

  /**
   * Ends a request that {@link #continueAsync} has kept open, as the server does after an
   * exception.
   */
  void failRequest(Throwable failure);

  /** Performs {@code action}, after the request was suspended where the server can resume one. */
  void resumeWith(HandlerShop.Action action) throws Exception;
}
