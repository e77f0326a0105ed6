package dev.weir.rules.limit.local;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.weir.rules.limit.shared.Adjustment;
import dev.weir.rules.limit.shared.Adjustment.OutageCharge;
import dev.weir.rules.limit.shared.Adjustment.Settlement;
import dev.weir.rules.limit.shared.AdjustmentBatch;
import dev.weir.rules.limit.shared.PermitRequest;
import dev.weir.rules.limit.shared.PermitResponse;
import dev.weir.rules.limit.shared.PermitResponse.CallDecision;
import dev.weir.rules.limit.shared.PermitResponse.LeaseGrant;
import dev.weir.rules.limit.shared.StoreBackend;
import dev.weir.rules.limit.state.LimitDecision;
import dev.weir.rules.limit.state.LimitParameters;
import dev.weir.rules.model.Algorithm;
import dev.weir.rules.model.Limit;
import dev.weir.rules.model.Rule;
import dev.weir.rules.time.Clock;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * A store built on the local algorithms, so that leases can be simulated without Redis. Unlike
 * {@code limit.lua}, it ignores bans, provisional requests, and any settlement whose hold has
 * expired.
 */
@SuppressWarnings("GuardedBy") // only the test's thread uses these key states
public final class InMemoryStoreBackend implements StoreBackend {
  private final Map<String, StoredKey> keysByName = new HashMap<>();
  private final Clock clock;

  public InMemoryStoreBackend(Clock clock) {
    this.clock = clock;
  }

  @Override
  public byte[] getAddress(Rule rule, Limit limit, String key) {
    return String.join(":", rule.name(), limit.algorithm().toString(), key).getBytes(UTF_8);
  }

  @Override
  public PermitResponse executeRequest(PermitRequest request) {
    LimitParameters parameters = request.parameters();
    return keysByName
        .computeIfAbsent(
            new String(request.address(), UTF_8) + parameters.periodMicros(),
            name -> new StoredKey(LocalKeyState.of(0, parameters, clock)))
        .executeRequest(request, clock.nowMicros());
  }

  private static final class StoredKey {
    private final LocalKeyState state;

    /** A hold's ID is the time at which it expires, and its permits count as spent. */
    private final TreeMap<Long, Long> permitsByHoldId = new TreeMap<>();

    private final Map<Long, Long> lastSequenceByStreamId = new HashMap<>();

    StoredKey(LocalKeyState state) {
      this.state = state;
    }

    PermitResponse executeRequest(PermitRequest request, long nowMicros) {
      LimitParameters parameters = request.parameters();
      while (!permitsByHoldId.isEmpty() && permitsByHoldId.firstKey() < nowMicros) {
        Map.Entry<Long, Long> expired = permitsByHoldId.pollFirstEntry();
        releaseHold(parameters, expired.getKey(), expired.getValue(), expired.getValue());
      }
      long carriedPermits = applyAdjustments(request.adjustments(), parameters, nowMicros);
      List<CallDecision> decisions =
          Arrays.stream(request.costs())
              .mapToObj(cost -> decideCall(parameters, cost, nowMicros))
              .toList();
      LeaseGrant lease = grantLease(request, carriedPermits, nowMicros);
      long availablePermits = state.getAvailablePermits(parameters, nowMicros);
      long resetDelayMicros = state.getResetDelayMicros(parameters, nowMicros, availablePermits);
      return new PermitResponse(decisions, nowMicros, lease, availablePermits, resetDelayMicros, 0);
    }

    /** Returns the permits that carry over to the next lease. */
    private long applyAdjustments(
        AdjustmentBatch batch, LimitParameters parameters, long nowMicros) {
      long carriedPermits = 0;
      long sequence = batch.firstSequence();
      for (Adjustment adjustment : batch.adjustments()) {
        if (sequence > lastSequenceByStreamId.getOrDefault(batch.streamId(), 0L)) {
          lastSequenceByStreamId.put(batch.streamId(), sequence);
          if (adjustment instanceof Settlement settlement) {
            carriedPermits += applySettlement(settlement, parameters, nowMicros);
          } else if (adjustment instanceof OutageCharge charge) {
            state.spendPermits(parameters, nowMicros, charge.permits());
          }
        }
        sequence++;
      }
      return carriedPermits;
    }

    private long applySettlement(
        Settlement settlement, LimitParameters parameters, long nowMicros) {
      long heldPermits = settlement.heldPermits();
      if (heldPermits == 0 || !permitsByHoldId.containsKey(settlement.holdId())) {
        return 0;
      }
      permitsByHoldId.merge(settlement.holdId(), -heldPermits, Long::sum);
      long spentPermits = heldPermits - settlement.unspentPermits() - settlement.carriedPermits();
      releaseHold(parameters, nowMicros, heldPermits, spentPermits);
      return settlement.carriedPermits();
    }

    private void releaseHold(
        LimitParameters parameters, long timeMicros, long heldPermits, long spentPermits) {
      state.releaseHeldPermits(heldPermits);
      if (spentPermits > 0) {
        state.spendPermits(parameters, timeMicros, spentPermits);
      }
    }

    private CallDecision decideCall(LimitParameters parameters, long cost, long nowMicros) {
      long requiredPermits = parameters.getRequiredPermits(cost);
      long heldPermits = permitsByHoldId.values().stream().mapToLong(Long::longValue).sum();
      long delayMicros =
          state.getMicrosUntilAvailable(parameters, nowMicros, requiredPermits + heldPermits);
      if (delayMicros > parameters.maxWaitMicros()) {
        boolean contended =
            state.getMicrosUntilAvailable(parameters, nowMicros, requiredPermits)
                <= parameters.maxWaitMicros();
        return new CallDecision(
            contended ? LimitDecision.CONTENDED : LimitDecision.EXHAUSTED,
            delayMicros - parameters.maxWaitMicros(),
            state.getAvailablePermits(parameters, nowMicros));
      }
      state.spendPermits(parameters, nowMicros, cost);
      return new CallDecision(
          LimitDecision.ADMITTED, delayMicros, state.getAvailablePermits(parameters, nowMicros));
    }

    private LeaseGrant grantLease(PermitRequest request, long carriedPermits, long nowMicros) {
      LimitParameters parameters = request.parameters();
      long availablePermits = state.getAvailablePermits(parameters, nowMicros) - carriedPermits;
      long maxSize = Math.max(availablePermits / 64, parameters.getSmallLeaseSize());
      long size = Math.min(request.requestedLeaseSize(), maxSize);
      long addedPermits =
          size < 2 ? 0 : Math.max(0, Math.min(size - carriedPermits, availablePermits));
      long heldPermits = carriedPermits + addedPermits;
      long latestExpiryMicros =
          parameters.algorithm() == Algorithm.FIXED_WINDOW
              ? parameters.getWindowEndMicros(nowMicros) - 1
              : Long.MAX_VALUE;
      long durationMicros = request.leaseDurationMicros();
      long holdId = Math.min(latestExpiryMicros, nowMicros + 2 * durationMicros);
      permitsByHoldId.merge(holdId, heldPermits, Long::sum);
      state.holdPermits(heldPermits);
      return new LeaseGrant(
          holdId,
          heldPermits,
          addedPermits,
          Math.min(durationMicros, latestExpiryMicros - nowMicros));
    }
  }
}
