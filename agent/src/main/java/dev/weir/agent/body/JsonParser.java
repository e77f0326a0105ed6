package dev.weir.agent.body;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.google.gson.Strictness;
import com.google.gson.stream.JsonReader;
import com.google.gson.stream.JsonToken;
import java.io.IOException;
import java.io.StringReader;
import java.nio.charset.Charset;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** Finds a field in a JSON document. It streams, so that a repeated member yields every value. */
final class JsonParser {
  /** Jackson and JSON-P detect these without a declaration. */
  private static final List<String> WIDE_CHARSETS =
      List.of("UTF-16BE", "UTF-16LE", "UTF-32BE", "UTF-32LE");

  private final JsonReader reader;
  private final FieldSearch search;
  private final List<String> path;

  private JsonParser(String text, Strictness strictness, FieldSearch search) {
    this.search = search;
    path = search.getJsonPath();
    reader = new JsonReader(new StringReader(text));
    reader.setStrictness(strictness);
  }

  /**
   * Searches {@code body} in each charset that an application may use, leniently if it is
   * malformed. Returns true if it is well-formed in one of them.
   */
  static boolean searchDocument(byte[] body, ContentType contentType, FieldSearch search) {
    Set<String> texts = new LinkedHashSet<>(contentType.decodeText(body));
    boolean isWide = new String(body, ISO_8859_1).indexOf('\0') >= 0;
    for (String charsetName : isWide ? WIDE_CHARSETS : List.<String>of()) {
      texts.add(new String(body, Charset.forName(charsetName)));
    }
    boolean wellFormed = false;
    for (String text : texts) {
      if (new JsonParser(text, Strictness.STRICT, search).trySearch()) {
        wellFormed = true;
      } else {
        new JsonParser(text, Strictness.LENIENT, search).trySearch();
      }
    }
    // Jackson accepts some invalid UTF-8, such as an overlong encoding of a letter.
    Charset charset = contentType.getCharset();
    boolean isUtf8 = !isWide && (charset == null || charset.name().equals("UTF-8"));
    return wellFormed && !(isUtf8 && ContentType.decodeValidUtf8(body) == null);
  }

  /** Returns false if no parser can find a JSON object in {@code body}. */
  static boolean mayContainObject(byte[] body) {
    return new String(body, ISO_8859_1).indexOf('{') >= 0;
  }

  /** Returns false if the text is malformed, or is a string, whose content may be any format. */
  private boolean trySearch() {
    try {
      boolean isString = reader.peek() == JsonToken.STRING;
      while (reader.peek() != JsonToken.END_DOCUMENT) {
        searchValue(0, search.isJsonSource());
      }
      return !isString;
    } catch (IOException | IllegalStateException | NumberFormatException malformed) {
      return false;
    }
  }

  /**
   * Consumes one value.
   *
   * @param depth the number of the path's tokens that lead to the value
   */
  private void searchValue(int depth, boolean exact) throws IOException {
    JsonToken token = reader.peek();
    if (token == JsonToken.BEGIN_ARRAY) {
      searchArray(depth, exact);
    } else if (depth == path.size()) {
      addScalar(token, exact);
    } else if (token == JsonToken.BEGIN_OBJECT) {
      searchObject(depth, exact);
    } else {
      reader.skipValue();
    }
  }

  private void searchObject(int depth, boolean exact) throws IOException {
    reader.beginObject();
    while (reader.hasNext()) {
      String name = reader.nextName();
      if (name.equalsIgnoreCase(path.get(depth))) {
        searchValue(depth + 1, exact && name.equals(path.get(depth)));
      } else {
        reader.skipValue();
      }
    }
    reader.endObject();
  }

  /** An application may unwrap an array that the path does not index, so each item is searched. */
  private void searchArray(int depth, boolean exact) throws IOException {
    boolean indexed = depth < path.size() && path.get(depth).matches("[0-9]+");
    reader.beginArray();
    for (int index = 0; reader.hasNext(); index++) {
      if (!indexed) {
        searchValue(depth, exact && depth == path.size());
      } else if (path.get(depth).equals(Integer.toString(index))) {
        searchValue(depth + 1, exact);
      } else {
        reader.skipValue();
      }
    }
    reader.endArray();
  }

  private void addScalar(JsonToken token, boolean exact) throws IOException {
    switch (token) {
      case STRING -> search.addValue(reader.nextString(), exact);
      case BOOLEAN -> search.addValue(Boolean.toString(reader.nextBoolean()), exact);
      case NUMBER -> {
        String number = reader.nextString();
        search.addValue(number, exact);
        if (!number.matches("-?[0-9]++")) {
          // Jackson truncates such a number for an integer field.
          search.addAlternativeValue(Long.toString((long) Double.parseDouble(number)));
        }
      }
      case NULL -> {
        reader.nextNull();
        search.addAlternativeValue("");
      }
      default -> {
        reader.skipValue();
        search.addUnknownValue();
      }
    }
  }
}
