package dev.weir.agent.hook.watchdog;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketAddress;
import java.util.HexFormat;
import org.junit.jupiter.api.Test;

class PostgresProbeTest {
  @Test
  void serverIsSilentFromTheProbesStartUntilItsFirstByte() throws IOException {
    try (ServerSocket server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      SocketAddress address = server.getLocalSocketAddress();
      assertThat(PostgresProbe.pollSilenceNanos(address, 1_000)).isZero();
      try (Socket probe = server.accept()) {
        assertThat(HexFormat.of().formatHex(probe.getInputStream().readNBytes(8)))
            .isEqualTo("0000000804d21630");
        assertThat(PostgresProbe.pollSilenceNanos(address, 3_000)).isEqualTo(2_000);

        probe.getOutputStream().write('N');
        await().until(() -> PostgresProbe.pollSilenceNanos(address, 4_000) == 0);
      }
    }
  }
}
