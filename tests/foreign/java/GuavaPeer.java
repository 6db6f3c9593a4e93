import com.google.common.hash.*;
import java.io.*;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.function.Predicate;

public class GuavaPeer extends Peer {
    private static Funnel<String> funnel(String type) {
        return switch (type) {
            case "int32" -> (key, sink) -> Funnels.integerFunnel().funnel(Integer.valueOf(key), sink);
            case "int64" -> (key, sink) -> Funnels.longFunnel().funnel(Long.valueOf(key), sink);
            case "hex" -> (key, sink) -> Funnels.byteArrayFunnel().funnel(hex(key), sink);
            case "utf16" -> Funnels.unencodedCharsFunnel()::funnel;
            default -> Funnels.stringFunnel(StandardCharsets.UTF_8)::funnel;
        };
    }

    void write(OutputStream out, String type, List<String> keys, String variant, long capacity,
               double rate) throws IOException {
        BloomFilter<String> filter = BloomFilter.create(funnel(type), capacity, rate);
        keys.forEach(filter::put);
        filter.writeTo(out);
    }

    Predicate<String> read(InputStream in, String type, String variant) throws IOException {
        return BloomFilter.readFrom(in, funnel(type))::mightContain;
    }

    public static void main(String[] arguments) throws IOException { new GuavaPeer().serve(); }
}
