package dev.weir.agent.cli.replay;

import com.google.gson.stream.JsonReader;
import com.google.gson.stream.JsonToken;
import com.google.gson.stream.MalformedJsonException;
import java.io.IOException;
import java.io.StringReader;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The scalar values of one JSON object. A nested field's name is its path, joined with dots. */
final class JsonFields {
  private static final int MAX_DEPTH = 8;

  /** An array has one value for each item. A null is an empty string. */
  private final Map<String, List<String>> valuesByName = new LinkedHashMap<>(64);

  private JsonFields() {}

  static JsonFields parse(String json) throws UnreadableLineException {
    JsonFields fields = new JsonFields();
    try (JsonReader reader = new JsonReader(new StringReader(json))) {
      fields.readValue(reader, "", 0);
      if (reader.peek() != JsonToken.END_DOCUMENT) {
        throw new MalformedJsonException("Text follows the object");
      }
    } catch (IOException | NumberFormatException e) {
      throw new UnreadableLineException(
          "it is not one valid JSON object (nginx needs escape=json in its log_format)");
    }
    return fields;
  }

  Set<String> getNames() {
    return valuesByName.keySet();
  }

  /** Returns an empty list if there is no field {@code name}. */
  List<String> getValues(String name) {
    return valuesByName.getOrDefault(name, List.of());
  }

  /** Returns the value of the first of {@code names} that is present and not empty, or null. */
  @Nullable String findValue(List<String> names) {
    for (String name : names) {
      List<String> values = getValues(name);
      if (!values.isEmpty() && !ParsedRequest.isEmptyField(values.get(0))) {
        return values.size() == 1 ? values.get(0) : String.join(", ", values);
      }
    }
    return null;
  }

  private void readValue(JsonReader reader, String name, int depth) throws IOException {
    if (depth > MAX_DEPTH) {
      reader.skipValue();
      return;
    }
    switch (reader.peek()) {
      case BEGIN_OBJECT -> {
        reader.beginObject();
        while (reader.hasNext()) {
          String childName = depth == 0 ? reader.nextName() : name + "." + reader.nextName();
          readValue(reader, childName, depth + 1);
        }
        reader.endObject();
      }
      case BEGIN_ARRAY -> {
        reader.beginArray();
        while (reader.hasNext()) {
          readValue(reader, name, depth + 1);
        }
        reader.endArray();
      }
      case NULL -> {
        reader.nextNull();
        addValue(name, "");
      }
      case BOOLEAN -> addValue(name, String.valueOf(reader.nextBoolean()));
      default -> addValue(name, reader.nextString());
    }
  }

  private void addValue(String name, String value) {
    valuesByName.computeIfAbsent(name, absentName -> new ArrayList<>(1)).add(value);
  }
}
