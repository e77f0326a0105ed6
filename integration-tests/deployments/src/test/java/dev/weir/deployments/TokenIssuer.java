package dev.weir.deployments;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.Signature;
import java.util.Base64;

/** Signs JSON Web Tokens with an RSA key of its own. */
final class TokenIssuer {
  private final KeyPair keyPair;

  TokenIssuer() {
    try {
      KeyPairGenerator generator = KeyPairGenerator.getInstance("RSA");
      generator.initialize(2048);
      keyPair = generator.generateKeyPair();
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException(e);
    }
  }

  String formatPublicKeyPem() {
    return "-----BEGIN PUBLIC KEY-----\n"
        + Base64.getMimeEncoder().encodeToString(keyPair.getPublic().getEncoded())
        + "\n-----END PUBLIC KEY-----\n";
  }

  String signToken(String claimsJson) {
    String content = encodeContent("RS256", claimsJson);
    try {
      Signature signature = Signature.getInstance("SHA256withRSA");
      signature.initSign(keyPair.getPrivate());
      signature.update(content.getBytes(UTF_8));
      return content + "." + encodeBase64(signature.sign());
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException(e);
    }
  }

  static String createUnsignedToken(String claimsJson) {
    return encodeContent("none", claimsJson) + ".";
  }

  private static String encodeContent(String algorithm, String claimsJson) {
    String header = "{\"alg\": \"" + algorithm + "\", \"typ\": \"JWT\"}";
    return encodeBase64(header.getBytes(UTF_8)) + "." + encodeBase64(claimsJson.getBytes(UTF_8));
  }

  private static String encodeBase64(byte[] bytes) {
    return Base64.getUrlEncoder().withoutPadding().encodeToString(bytes);
  }
}
