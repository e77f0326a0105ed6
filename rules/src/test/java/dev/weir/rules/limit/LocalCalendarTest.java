package dev.weir.rules.limit;

import dev.weir.rules.engine.EngineFixture;

class LocalCalendarTest extends CalendarContract {
  @Override
  protected EngineFixture newProcess() {
    return new EngineFixture(clock, null);
  }
}
