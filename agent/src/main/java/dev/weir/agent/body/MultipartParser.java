package dev.weir.agent.body;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Finds a field in a {@code multipart/form-data} body. It accepts only the syntax that browsers and
 * HTTP clients send, because servers disagree on the rest: folded headers, encoded names, transfer
 * encodings and nested parts.
 */
final class MultipartParser {
  private static final String CRLF = "\r\n";
  private static final Pattern HEADER = Pattern.compile("([A-Za-z0-9-]++): *+([^\r\n]*+)");
  private static final Pattern DISPOSITION =
      Pattern.compile(
          "form-data; *+name=(?:\"([^\"\\\\%?]*+)\"|([\\w.-]++))"
              + "(?:; *+filename\\*?=(?:\"[^\"\\\\;]*+\"|[^\\s\";]++))*+");

  private MultipartParser() {}

  /** Returns true if every part of {@code body} is well-formed. */
  static boolean searchParts(byte[] body, ContentType contentType, FieldSearch search) {
    String boundary = contentType.findBoundary();
    if (boundary == null) {
      return false;
    }
    String[] parts = new String(body, ISO_8859_1).split(Pattern.quote("--" + boundary), -1);
    boolean wellFormed =
        parts.length > 1 && parts[0].isBlank() && parts[parts.length - 1].strip().equals("--");
    for (int index = 1; index < parts.length - 1; index++) {
      wellFormed &= searchPart(parts[index], contentType, search);
    }
    return wellFormed;
  }

  /** Each character of {@code part} is one byte. It includes the line breaks of both boundaries. */
  private static boolean searchPart(String part, ContentType requestType, FieldSearch search) {
    int headersEnd = part.indexOf(CRLF + CRLF);
    if (headersEnd <= 0 || !part.startsWith(CRLF) || !part.endsWith(CRLF)) {
      return false;
    }
    List<String> dispositions = new ArrayList<>();
    List<String> contentTypes = new ArrayList<>();
    boolean wellFormed = true;
    for (String line : part.substring(CRLF.length(), headersEnd).split(CRLF, -1)) {
      Matcher header = HEADER.matcher(line);
      switch (header.matches() ? header.group(1).toLowerCase(Locale.ROOT) : "") {
        case "content-disposition" -> dispositions.add(header.group(2));
        case "content-type" -> contentTypes.add(header.group(2));
        case "content-transfer-encoding" -> wellFormed &= header.group(2).matches("binary|[78]bit");
        case "", "content-encoding" -> wellFormed = false;
        default -> {}
      }
    }
    Matcher disposition = DISPOSITION.matcher(String.join("\n", dispositions));
    if (!disposition.matches()) {
      return false;
    }
    int valueEnd = part.length() - CRLF.length();
    String value = part.substring(Math.min(headersEnd + 2 * CRLF.length(), valueEnd), valueEnd);
    String rawName = disposition.group(disposition.group(1) != null ? 1 : 2);
    ContentType partType = new ContentType(contentTypes);
    for (String name : requestType.decodeText(rawName.getBytes(ISO_8859_1))) {
      if (search.matchesFormName(name)) {
        for (ContentType type : List.of(partType, requestType)) {
          type.decodeText(value.getBytes(ISO_8859_1))
              .forEach(text -> search.addValue(text, search.isExactFormName(name)));
        }
      }
    }
    return wellFormed
        && partType.isUnambiguous()
        && !partType.isMultipart()
        && (!rawName.equals("_charset_") || value.matches("(?i)utf-8|iso-8859-1"));
  }
}
