package com.shop.servlet;

import jakarta.servlet.AsyncContext;
import jakarta.servlet.ReadListener;
import jakarta.servlet.ServletInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;

/** Reads a body without blocking, and then responds with it. */
final class AsyncEcho implements ReadListener {
  private final AsyncContext asyncContext;
  private final ServletInputStream input;
  private final boolean paced;
  private final ByteArrayOutputStream body = new ByteArrayOutputStream();

  /** If {@code paced}, reads after the callback has returned, as under backpressure. */
  AsyncEcho(AsyncContext asyncContext, boolean paced) throws IOException {
    this.asyncContext = asyncContext;
    this.paced = paced;
    input = asyncContext.getRequest().getInputStream();
  }

  void start() {
    input.setReadListener(this);
  }

  @Override
  public void onDataAvailable() {
    if (paced) {
      asyncContext.start(this::readAvailableBytes);
    } else {
      readAvailableBytes();
    }
  }

  @Override
  public synchronized void onAllDataRead() throws IOException {
    asyncContext.getResponse().getOutputStream().write(body.toByteArray());
    asyncContext.complete();
  }

  @Override
  public void onError(Throwable error) {
    asyncContext.complete();
  }

  private synchronized void readAvailableBytes() {
    byte[] chunk = new byte[1000];
    try {
      for (int count; input.isReady() && (count = input.read(chunk)) >= 0; ) {
        body.write(chunk, 0, count);
      }
    } catch (IOException error) {
      onError(error);
    }
  }
}
