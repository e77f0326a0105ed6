package dev.weir.agent.cli.replay;

import dev.weir.rules.net.CidrRange;
import dev.weir.rules.net.IpAddress;
import java.util.Arrays;
import java.util.List;

/** Reads a log field that holds one IP address, or a list as in {@code X-Forwarded-For}. */
final class AddressList {
  private AddressList() {}

  /** Returns the last item, which the nearest proxy wrote. A client can forge the others. */
  static String getLastHop(String list) {
    return list.substring(list.lastIndexOf(',') + 1).strip();
  }

  /** Returns true if the last item is an IP address, with or without a port. */
  static boolean endsWithAddress(String list) {
    return IpAddress.parseEndpoint(getLastHop(list)) != null;
  }

  /** Returns true if the last item is an IP address with no port. */
  static boolean endsWithBareAddress(String list) {
    return IpAddress.parse(getLastHop(list)) != null;
  }

  static List<String> splitHops(String list) {
    return Arrays.stream(list.split(",", -1)).map(String::strip).toList();
  }

  static boolean isInRanges(String hop, CidrRange[] ranges) {
    IpAddress address = ranges.length == 0 ? null : IpAddress.parseEndpoint(hop);
    return address != null && CidrRange.anyContains(ranges, address.high(), address.low());
  }
}
