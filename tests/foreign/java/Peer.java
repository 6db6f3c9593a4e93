import java.io.*;
import java.nio.charset.StandardCharsets;
import java.nio.file.*;
import java.util.*;
import java.util.function.Predicate;

/**
 * Drives one system's own filter. Each line of standard input is a command, with tabs between its
 * words, and gets one line in reply.
 *
 * <pre>
 * write FILTER TYPE KEYS VARIANT CAPACITY RATE    builds the filter from the file of keys
 * check FILTER TYPE KEYS VARIANT                  replies with a 0 or 1 for each key
 * </pre>
 */
abstract class Peer {
    abstract void write(OutputStream out, String type, List<String> keys, String variant,
                        long capacity, double rate) throws IOException;

    abstract Predicate<String> read(InputStream in, String type, String variant)
        throws IOException;

    static byte[] hex(String digits) { return HexFormat.of().parseHex(digits); }

    private String obey(String[] words) throws IOException {
        Path filter = Path.of(words[1]);
        List<String> keys = Files.readAllLines(Path.of(words[3]), StandardCharsets.UTF_8);
        if (words[0].equals("write")) {
            try (OutputStream out = new BufferedOutputStream(Files.newOutputStream(filter))) {
                write(out, words[2], keys, words[4], Long.parseLong(words[5]),
                      Double.parseDouble(words[6]));
            }
            return "written";
        }
        try (InputStream in = new BufferedInputStream(Files.newInputStream(filter))) {
            var mayContain = read(in, words[2], words[4]);
            StringBuilder answers = new StringBuilder();
            keys.forEach(key -> answers.append(mayContain.test(key) ? '1' : '0'));
            return answers.toString();
        }
    }

    void serve() throws IOException {
        BufferedReader commands = new BufferedReader(new InputStreamReader(System.in));
        for (String line; (line = commands.readLine()) != null;) {
            System.out.println(obey(line.split("\t")));
        }
        System.exit(0);
    }
}
