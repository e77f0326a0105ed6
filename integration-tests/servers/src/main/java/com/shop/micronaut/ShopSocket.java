package com.shop.micronaut;

import com.shop.Shop;
import io.micronaut.websocket.annotation.OnMessage;
import io.micronaut.websocket.annotation.ServerWebSocket;

/** A WebSocket endpoint, of which the tests use only the handshake. */
@ServerWebSocket(Shop.CONTEXT_PATH + "/by-user/socket")
public class ShopSocket {
  @OnMessage
  public void onMessage(String message) {}
}
