package dev.weir.agent.body;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weir.rules.call.Call;
import dev.weir.rules.call.RequestBody;
import dev.weir.rules.model.Source;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.charset.Charset;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.zip.DeflaterOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** In the expected values, {@code ?} is the unknown value and {@code -} the missing one. */
class ParsedBodyTest {
  private static final String FORM = "application/x-www-form-urlencoded";
  private static final String JSON = "application/json";
  private static final String MULTIPART = "multipart/form-data; boundary=\"b\"";
  private static final Source FORM_USER = new Source(Source.Kind.FORM, "user");
  private static final Source JSON_USER = new Source(Source.Kind.JSON, "/user");

  private record Request(Map<String, List<String>> headers) implements Call {
    @Override
    public List<String> getHeaders(String name) {
      return headers.getOrDefault(name, List.of());
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          user=ann&password=100%       | ann
          user=a+b%26c=d               | a b&c=d
          %75ser=ann&user=bob          | ann bob
          user=j%C3%BC&user=%FC        | jü ü
          user[]=a&User=b&!user=c&=user=d | a b c d -
          user=%u0061nn                | %u0061nn ?
          %u0075ser=ann                | ? -
          other=1                      | ''
          {"user":"ann"}               | ann -
          """)
  void findsFormField(String body, String expected) {
    assertThat(findValues(FORM_USER, FORM, body)).isEqualTo(expected);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          {"a":{"user":"x"},"user":"ann"} | ann
          {"\\u0075ser":"\\u0061nn"}      | ann
          {"user":"ann","user":"bob"}     | ann bob
          {"user":["ann",["bob"]]}        | ann bob
          [{"user":"ann"}]                | ann -
          {"USER":"ann"}                  | ann -
          {"user":7}                      | 7
          {"user":7.5e0}                  | 7.5e0 7
          {"user":true}                   | true
          {"user":null}                   | -
          {"user":{"name":"ann"}}         | ? -
          {"other":1}                     | ``
          {"user":"ann"} {"user":"bob"}   | ann bob ?
          /* c */ {user:'ann'}            | ann ?
          {"a":"\\q","user":"ann"}        | ? -
          "{\\"user\\":\\"ann\\"}"        | ? -
          """)
  void findsJsonMember(String body, String expected) {
    assertThat(findValues(JSON_USER, JSON, body)).isEqualTo(expected);
  }

  @ParameterizedTest
  @CsvSource({"/a/1/b, y", "/c~1d~0, z", "/a/b, x y -", "/a/2, ''"})
  void followsPointer(String pointer, String expected) {
    String body = "{\"a\":[{\"b\":\"x\"},{\"b\":\"y\"}],\"c/d~\":\"z\"}";
    assertThat(findValues(new Source(Source.Kind.JSON, pointer), JSON, body)).isEqualTo(expected);
  }

  @Test
  void jsonSourceReadsAFormAndMalformedJsonInIt() {
    assertThat(findValues(JSON_USER, FORM, "user=ann")).isEqualTo("ann -");
    assertThat(findValues(JSON_USER, FORM, "{\"user\":\"ann\"}")).isEqualTo("ann");
    assertThat(findValues(JSON_USER, FORM, "{\"a\":\"\\q\",\"user\":\"ann\"}")).isEqualTo("? -");
  }

  @ParameterizedTest
  @ValueSource(strings = {"UTF-8", "UTF-16BE", "UTF-16LE", "UTF-32BE", "UTF-32LE"})
  void detectsJsonEncoding(String charset) {
    for (String byteOrderMark : List.of("", "\uFEFF")) {
      byte[] body = (byteOrderMark + "{\"user\":\"jü\"}").getBytes(Charset.forName(charset));
      assertThat(findValues(JSON_USER, Map.of(), body)).isEqualTo("jü");
    }
  }

  @Test
  void readsDeclaredAndDefaultCharsets() {
    assertThat(findValues(FORM_USER, FORM + "; charset=\"koi8-r\"", "user=%C1")).isEqualTo("а Á");
    assertThat(findValues(FORM_USER, FORM + ";charset=latin1", "user=%C3%BC")).isEqualTo("Ã¼ ü");
    for (String charset : List.of("IBM037", "UTF-16LE")) {
      Map<String, List<String>> headers =
          Map.of("Content-Type", List.of(FORM + ";charset=" + charset));
      assertThat(findValues(FORM_USER, headers, "user=ann".getBytes(Charset.forName(charset))))
          .contains("?");
    }
  }

  @Test
  void invalidUtf8InJsonIsUnknown() {
    byte[] overlong = "{\"user\":\"\u00C1\u00A1nn\"}".getBytes(ISO_8859_1);
    assertThat(findValues(JSON_USER, Map.of(), overlong)).endsWith("?");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        FORM + ";charset=nonesuch",
        FORM + ";charset=utf-8;charset=utf-16",
        FORM + ";charset = utf-16",
        "application/cbor",
        "multipart/form-data"
      })
  void ambiguousOrUnsupportedContentTypeIsUnknown(String contentType) {
    assertThat(findValues(FORM_USER, contentType, "user=ann")).contains("?");
  }

  @Test
  void findsEachPartOfTheName() {
    String body =
        formatPart("name=\"user\"", "ann")
            + formatPart("name=\"f\"; filename=\"a b.txt\"\r\nContent-Type: text/plain", "")
            + formatPart("name=user\r\nContent-Type: text/plain; charset=UTF-8", "jü")
            + "--b--\r\n";
    assertThat(findValues(FORM_USER, MULTIPART, body)).isEqualTo("ann jü");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "name=\"user\"\r\nContent-Transfer-Encoding: base64",
        "name*=UTF-8''user",
        "name=\"=?UTF-8?Q?user?=\"",
        "name=\"a\"; name=\"user\"",
        "name=\"a\";\r\n name=\"user\"",
        "name=\"a\"\r\nContent-Disposition: form-data; name=\"user\"",
        "name=\"a\"\r\nContent-Type: multipart/mixed; boundary=c",
        "name=\"_charset_\"",
        "name=\"a\"\r\n\r\nx\n--b\nContent-Disposition: form-data; name=\"user\""
      })
  void unusualPartIsUnknown(String disposition) {
    assertThat(findValues(FORM_USER, MULTIPART, formatPart(disposition, "YW5u") + "--b--"))
        .contains("?");
  }

  @Test
  void decompressesDeflateAndNoOtherEncoding() throws IOException {
    ByteArrayOutputStream compressed = new ByteArrayOutputStream();
    try (DeflaterOutputStream stream = new DeflaterOutputStream(compressed)) {
      stream.write("{\"user\":\"ann\"}".getBytes(UTF_8));
    }
    Map.of("deflate", "ann", "gzip", "? -", "br", "? -")
        .forEach((encoding, expected) ->
            assertThat(
                    findValues(
                        JSON_USER,
                        Map.of("Content-Encoding", List.of(encoding)),
                        compressed.toByteArray()))
                .isEqualTo(expected));
  }

  @Test
  void headerStandsInForAMissingFormField() {
    Map<String, List<String>> headers = Map.of("Content-Type", List.of(FORM), "user", List.of("h"));
    assertThat(findValues(FORM_USER, headers, "a=1".getBytes(UTF_8))).isEqualTo("h -");
    assertThat(findValues(FORM_USER, headers, "user=ann".getBytes(UTF_8))).isEqualTo("ann");
  }

  @Test
  void prefixOfABodyIsUnknown() {
    Request request = new Request(Map.of("Content-Type", List.of(FORM)));
    RequestBody body =
        ParsedBody.of(request, "user=an".getBytes(UTF_8), List.of(), /* complete= */ false);
    assertThat(body.findValues(FORM_USER)).containsExactly("an", RequestBody.UNKNOWN_VALUE);
  }

  @Test
  void deepNestingIsUnknown() {
    assertThat(findValues(JSON_USER, JSON, "[".repeat(60_000))).isEqualTo("? -");
  }

  /** An exception would fail open. */
  @Test
  void corruptedBodiesThrowNothing() {
    Random random = new Random(1);
    List<String> samples =
        List.of(
            "{\"user\":[1e9,\"\\u0041\",null,{}],\"a\":true}",
            "user=%41&=&user[0]=%",
            formatPart("name=\"user\"\r\nContent-Type: a; charset=utf-8", "x") + "--b--");
    for (int i = 0; i < 6000; i++) {
      byte[] body = samples.get(i % 3).getBytes(UTF_8);
      body[random.nextInt(body.length)] = body[random.nextInt(body.length)];
      body[random.nextInt(body.length)] = (byte) random.nextInt(256);
      Request request =
          new Request(Map.of("Content-Type", List.of(List.of(JSON, FORM, MULTIPART).get(i % 3))));
      assertThat(ParsedBody.of(request, body).findValues(i % 2 == 0 ? JSON_USER : FORM_USER))
          .doesNotHaveDuplicates();
    }
  }

  private static String formatPart(String disposition, String value) {
    return "--b\r\nContent-Disposition: form-data; " + disposition + "\r\n\r\n" + value + "\r\n";
  }

  private static String findValues(Source source, String contentType, String body) {
    return findValues(source, Map.of("Content-Type", List.of(contentType)), body.getBytes(UTF_8));
  }

  private static String findValues(Source source, Map<String, List<String>> headers, byte[] body) {
    return String.join(
        " ",
        ParsedBody.of(new Request(headers), body).findValues(source).stream()
            .map(value -> value.isEmpty() ? "-" : value.replace(RequestBody.UNKNOWN_VALUE, "?"))
            .toList());
  }
}
