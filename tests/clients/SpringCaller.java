import java.io.IOException;
import java.math.BigInteger;
import java.net.Socket;
import java.util.Map;
import org.springframework.core.serializer.support.SerializingConverter;
import org.springframework.web.client.RestTemplate;

/** Asks as Spring programs do, and prints the answers. Its arguments are a URL and a Redis port. */
final class SpringCaller {
    public static void main(String[] arguments) throws IOException {
        String url = arguments[0];
        RestTemplate rest = new RestTemplate();
        System.out.println(rest.getForObject(url + "/api/segment/get/orders", Long.class));
        System.out.println(rest.getForObject(url + "/api/segment/get/orders", String.class));
        System.out.println(rest.postForObject(url + "//api/segment/get/orders", null, Long.class));
        String tinyid = url + "/tinyid/id/nextIdSimple?bizType=orders";
        System.out.println(rest.getForObject(tinyid, Long.class));
        // Debian 12's Jackson refuses every Long of 19 digits, whoever sends it.
        BigInteger snowflake = rest.getForObject(url + "/api/snowflake/get/x", BigInteger.class);
        System.out.println(snowflake.longValueExact() > 1L << 53);
        System.out.println(rest.headForHeaders(url + "/api/segment/get/orders").getContentLength());
        System.out.println(rest.getForObject(url + "/actuator/health", Map.class));

        // Debian lacks Spring Data Redis, but this is what its default key serializer calls.
        byte[] key = new SerializingConverter().convert("\u8ba2\u5355\ud83d\ude00");
        String head = "*2\r\n$4\r\nINCR\r\n$" + key.length + "\r\n";
        try (Socket redis = new Socket("127.0.0.1", Integer.parseInt(arguments[1]))) {
            redis.getOutputStream().write(head.getBytes());
            redis.getOutputStream().write(key);
            redis.getOutputStream().write("\r\nQUIT\r\n".getBytes());
            redis.getInputStream().transferTo(System.out);
        }
    }
}
