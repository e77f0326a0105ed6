package dev.weir.rules.model;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A named table that maps the values of one source to those of {@code lookup:NAME}. */
public final class Lookup {
  private final String name;
  private final LookupSettings settings;
  private volatile LookupTable table = LookupTable.EMPTY;

  public Lookup(String name, LookupSettings settings) {
    this.name = name;
    this.settings = settings;
  }

  public String getName() {
    return name;
  }

  public LookupSettings getSettings() {
    return settings;
  }

  /** Returns true if {@code other} has this lookup's name, and its table was not read again. */
  public boolean hasSameTable(Lookup other) {
    return name.equals(other.name) && table.equals(other.table);
  }

  /**
   * Sets the table when it has been loaded, and again when a reload supersedes this lookup. Key
   * state can refer to a superseded rule for a long time, and must not retain its large table.
   */
  public void setTable(LookupTable table) {
    this.table = table;
  }

  /** Returns the value of {@code key}, which is in canonical form, or null if it has none. */
  public @Nullable String findValue(String key) {
    return table.findValue(key);
  }

  public int getRowCount() {
    return table.getRowCount();
  }

  /** See {@link LookupTable#getLineNumbersByValue}. */
  public Map<String, Long> getLineNumbersByValue() {
    return table.getLineNumbersByValue();
  }
}
