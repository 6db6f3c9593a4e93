import java.io.IOException;
import org.apache.cassandra.io.util.*;
import org.apache.cassandra.utils.*;

public class Cassandra3Peer extends CassandraPeer {
    IFilter create(String variant, long capacity, double rate) {
        return FilterFactory.getFilter(capacity, rate, false, variant.equals("cassandra-l"));
    }

    void serialize(IFilter filter, DataOutputBuffer out) throws IOException {
        FilterFactory.serialize(filter, out);
    }

    IFilter deserialize(DataInputBuffer in, String variant) throws IOException {
        return FilterFactory.deserialize(in, false, variant.equals("cassandra-l"));
    }

    public static void main(String[] arguments) throws IOException { new Cassandra3Peer().serve(); }
}
