import com.google.common.hash.*;
import java.io.*;
import java.nio.file.*;

/**
 * Times Guava on two files of keys: GuavaBench MEMBERS PROBES RATE FILTER. Prints nanoseconds an
 * add, nanoseconds a lookup and the number of probes found, and saves the filter.
 *
 * <p>The keys are byte arrays already, which is Guava's fastest funnel for text.
 */
public class GuavaBench {
    private static final int WARM_UP_KEYS = 500_000;

    private static byte[][] read(String path) throws IOException {
        try (var lines = Files.lines(Path.of(path))) {
            return lines.map(String::getBytes).toArray(byte[][]::new);
        }
    }

    private static void add(BloomFilter<byte[]> filter, byte[][] keys, int count) {
        for (int i = 0; i < count; i++) {
            filter.put(keys[i]);
        }
    }

    private static long find(BloomFilter<byte[]> filter, byte[][] keys, int count) {
        long found = 0;
        for (int i = 0; i < count; i++) {
            found += filter.mightContain(keys[i]) ? 1 : 0;
        }
        return found;
    }

    public static void main(String[] arguments) throws IOException {
        byte[][] members = read(arguments[0]);
        byte[][] probes = read(arguments[1]);
        double rate = Double.parseDouble(arguments[2]);
        for (int round = 0; round < 3; round++) {
            var small = BloomFilter.create(Funnels.byteArrayFunnel(), WARM_UP_KEYS, rate);
            add(small, members, WARM_UP_KEYS);
            find(small, probes, WARM_UP_KEYS);
        }
        System.gc();

        long start = System.nanoTime();
        var filter = BloomFilter.create(Funnels.byteArrayFunnel(), members.length, rate);
        add(filter, members, members.length);
        long added = System.nanoTime();
        long found = find(filter, probes, probes.length);
        long end = System.nanoTime();

        System.out.println((double)(added - start) / members.length + " " +
                           (double)(end - added) / probes.length + " " + found);
        try (var out = new BufferedOutputStream(new FileOutputStream(arguments[3]))) {
            filter.writeTo(out);
        }
    }
}
