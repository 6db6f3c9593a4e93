import java.io.IOException;
import org.apache.cassandra.io.util.*;
import org.apache.cassandra.utils.*;

public class Cassandra5Peer extends CassandraPeer {
    IFilter create(String variant, long capacity, double rate) {
        return FilterFactory.getFilter(capacity, rate);
    }

    void serialize(IFilter filter, DataOutputBuffer out) throws IOException {
        filter.serialize(out, false);
    }

    IFilter deserialize(DataInputBuffer in, String variant) throws IOException {
        return BloomFilterSerializer.newFormatInstance.deserialize(in);
    }

    public static void main(String[] arguments) throws IOException { new Cassandra5Peer().serve(); }
}
