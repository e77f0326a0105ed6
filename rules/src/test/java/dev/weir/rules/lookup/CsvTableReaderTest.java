package dev.weir.rules.lookup;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import dev.weir.rules.model.LookupSettings;
import dev.weir.rules.model.LookupTable;
import dev.weir.rules.model.Source;
import dev.weir.rules.model.TrustedProxies;
import dev.weir.rules.util.ValueDigest;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class CsvTableReaderTest {
  private static final Source API_KEY = new Source(Source.Kind.HEADER, "x-api-key");

  @TempDir Path directory;

  @ParameterizedTest
  @ValueSource(
      strings = {
        "key,plan\nsecret-1,pro\nsecret-2,free\n",
        "\ufeffkey;plan\r\nsecret-1;pro\r\nsecret-2;free",
        "key\tplan\rsecret-1\tpro\rsecret-2\tfree\r",
        "\"key\";\"plan\"\n\"secret-1\";\"pro\"\n\"secret-2\";\"free\"\n",
        "key, plan\nsecret-1, \"pro\" \n secret-2\u00a0,free\n",
        "sep=;\nkey;plan\nsecret-1;pro\nsecret-2;free\n",
        "Plans, January 2027;\n;\nkey;plan\nsecret-1;pro\n;\n\nsecret-2;free\n;\n",
        "Plans\n\nkey,plan,,\nsecret-1,pro,,\nsecret-2,free\n",
        ",key,plan\n,secret-1,pro\n,secret-2,free\n",
        "key;plan;note\nsecret-1;pro;\"a, b;\nc \"\"d\"\"\"\nsecret-2;free;1,5\n",
        "key,plan\nsecret-1,pro\nkey,plan\nsecret-1,pro\nsecret-2,free\nsecret-3,\n,pro\n"
      })
  void readsWhatSpreadsheetsSave(String text) throws Exception {
    assertHasTwoPlans(read(writeTable(text.getBytes(UTF_8), API_KEY, null, null)));
  }

  @Test
  void readsUtf16AndIgnoresTheEncodingOfOtherColumns() throws Exception {
    String text = "key\tplan\tname\r\nsecret-1\tpro\tZoë\r\nsecret-2\tfree\tAnn\r\n";

    assertHasTwoPlans(read(writeTable(text.getBytes(UTF_16), API_KEY, null, null)));
    assertHasTwoPlans(read(writeTable(text.getBytes(ISO_8859_1), API_KEY, null, null)));
  }

  @Test
  void findsNamedColumnsInAnyCaseBelowAnyTitle() throws Exception {
    byte[] content =
        "Exported;today\nId;Plan;API key\n1;pro;secret-1\n2;free;secret-2\n".getBytes(UTF_8);

    assertHasTwoPlans(read(writeTable(content, API_KEY, "api key", "plan")));
    assertThatThrownBy(() -> read(writeTable(content, API_KEY, "api key", "tier")))
        .hasMessageContaining("no header row with a column `api key` and a column `tier`");
    assertThatThrownBy(() -> read(writeTable(content, API_KEY, "plan", null)))
        .hasMessageStartingWith("line 2: column 2 is both the key and the value");
  }

  static List<Arguments> listInvalidTables() {
    return List.of(
        arguments("", "line 1: the first 50 rows have no header row"),
        arguments("secret-1,pro\nsecret-2,pro\n", "line 1: this row has the same value as line 2"),
        arguments("sha256:0123456789abcdef,pro\n", "line 1: this row has a `sha256:` key"),
        arguments("Plans,,today\nkey,plan,note\n", "line 1: this row has a blank second column"),
        arguments("key,plan\n\nsecret-1,pro\nsecret-2", "line 4: this row has 1 field, but"),
        arguments("key,plan\nsecret-1,pro,plus\n", "line 2: this row has 3 fields, but"),
        arguments("key,plan\nsecret-1,pro\nsecret-1,free\n", "line 3: this row's key has another"),
        arguments("key,plan\n7,pro\n007,free\n", "line 3: this row's key has another"),
        arguments(
            "key,plan,note\na,b,\"c\nd\"\n\n\"secret-1,pro,\n", "line 5: this row has a quote"),
        arguments(
            "key,plan\n\"secret-1,pro\nsecret-2\",free\n", "line 2: the key or the value contains"),
        arguments("key,plan\n1.23457E+11,pro\n", "line 2: a spreadsheet has rounded"),
        arguments("key,plan\nsecret-é,pro\n", "line 2: this is not UTF-8"),
        arguments("key,plan\nsha256:secret,pro\n", "line 2: the key must be `sha256:` and"),
        arguments("key,plan\nsecret-1," + "x".repeat(256), "line 2: the value is longer"));
  }

  @ParameterizedTest
  @MethodSource("listInvalidTables")
  void anErrorNamesTheLineAndTheCauseButNoKey(String text, String expectedPrefix) {
    assertThatThrownBy(() -> read(writeTable(text.getBytes(ISO_8859_1), API_KEY, null, null)))
        .isInstanceOf(InvalidTableException.class)
        .hasMessageStartingWith(expectedPrefix)
        .hasMessageNotContaining("secret");
  }

  @Test
  void aKeyMustBeOneValueOfItsSource() throws Exception {
    byte[] content = "ip,plan\n10.0.0.1,pro\n10.0.0.0/8,pro\n".getBytes(UTF_8);

    assertThatThrownBy(() -> read(writeTable(content, new Source(Source.Kind.IP, ""), null, null)))
        .hasMessage("line 3: the key is not a single value of `ip`");
  }

  @Test
  void aDigestMatchesItsValueAndNeverItsOwnText() throws Exception {
    ValueDigest digest = ValueDigest.of("secret-1");
    ValueDigest mask = ValueDigest.of("secret-2").toMask();
    String sameStartOnly = ValueDigest.of("secret-4").toMask() + "0".repeat(48);
    String text =
        "key,plan\n%s,pro\n%s,free\nsecret-3,trial\n%s,pro\n"
            .formatted(digest, mask, sameStartOnly);
    LookupSettings settings = writeTable(text.getBytes(UTF_8), API_KEY, null, null);
    LookupTable table = read(settings);

    assertThat(
            List.of(
                "secret-1", "secret-2", "secret-3", "secret-4", digest.toString(), mask.toString()))
        .map(table::findValue)
        .containsExactly("pro", "free", "trial", null, null, null);
    assertThat(DigestSearch.findValue(settings, TrustedProxies.NONE, digest.toMask()))
        .isEqualTo("pro");
    assertThat(
            DigestSearch.findValue(
                settings, TrustedProxies.NONE, ValueDigest.of("secret-3").toMask()))
        .isEqualTo("trial");
    assertThat(DigestSearch.findValue(settings, TrustedProxies.NONE, ValueDigest.of("other")))
        .isNull();
  }

  @Test
  void keepsADistinctValueForEachOfManyKeys() throws Exception {
    int rowCount = 20_000;
    String text =
        IntStream.range(0, rowCount)
            .mapToObj(index -> "key-" + index + "," + formatTenant(index))
            .collect(Collectors.joining("\n", "key,tenant\n", "\n"));
    LookupTable table = read(writeTable(text.getBytes(UTF_8), API_KEY, null, null));

    assertThat(table.getRowCount()).isEqualTo(rowCount);
    assertThat(IntStream.range(0, rowCount))
        .allMatch(index -> formatTenant(index).equals(table.findValue("key-" + index)));
    assertThat(table.findValue("key-" + rowCount)).isNull();
  }

  private static String formatTenant(int index) {
    return (index % 5_000 == 0 ? "租户" : "t").repeat(index % 7) + index;
  }

  private static void assertHasTwoPlans(LookupTable table) {
    assertThat(table.getRowCount()).isEqualTo(2);
    assertThat(table.findValue("secret-1")).isEqualTo("pro");
    assertThat(table.findValue("secret-2")).isEqualTo("free");
  }

  private LookupSettings writeTable(byte[] content, Source by, String keyColumn, String valueColumn)
      throws Exception {
    return new LookupSettings(
        Files.write(directory.resolve("plans.csv"), content), by, keyColumn, valueColumn);
  }

  private static LookupTable read(LookupSettings settings) throws Exception {
    return CsvTableReader.read(settings, TrustedProxies.NONE);
  }
}
