package dev.weir.rules.limit;

import dev.weir.rules.engine.EngineFixture;

class LocalPlanTest extends PlanContract {
  @Override
  protected EngineFixture newProcess() {
    return new EngineFixture(clock, null);
  }
}
