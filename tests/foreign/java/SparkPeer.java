import java.io.*;
import java.util.List;
import java.util.function.Predicate;
import org.apache.spark.util.sketch.BloomFilter;

public class SparkPeer extends Peer {
    private static Object value(String type, String key) {
        return switch (type) {
            case "int32" -> Integer.valueOf(key);
            case "int64" -> Long.valueOf(key);
            case "hex" -> hex(key);
            default -> key;
        };
    }

    void write(OutputStream out, String type, List<String> keys, String variant, long capacity,
               double rate) throws IOException {
        BloomFilter filter = variant.equals("spark-v1")
            ? BloomFilter.create(BloomFilter.Version.V1, capacity,
                                 BloomFilter.optimalNumOfBits(capacity, rate), 0)
            : BloomFilter.create(capacity, rate);
        keys.forEach(key -> filter.put(value(type, key)));
        filter.writeTo(out);
    }

    Predicate<String> read(InputStream in, String type, String variant) throws IOException {
        BloomFilter filter = BloomFilter.readFrom(in);
        return key -> filter.mightContain(value(type, key));
    }

    public static void main(String[] arguments) throws IOException { new SparkPeer().serve(); }
}
