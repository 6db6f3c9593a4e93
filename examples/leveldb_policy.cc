// A LevelDB filter policy on the header-less calls. LevelDB keeps the filters inside each table
// file, and asks one before it reads a block.
#include <bloomgate.h>

#include <atomic>
#include <chrono>
#include <cstdio>
#include <err.h>
#include <filesystem>
#include <leveldb/db.h>
#include <leveldb/env.h>
#include <leveldb/filter_policy.h>
#include <memory>
#include <string>
#include <vector>

namespace {

using leveldb::Slice;
using leveldb::Status;

// A filter is its bytes, then one byte for their shape.
class BloomgatePolicy : public leveldb::FilterPolicy {
  public:
    const char *Name() const override { return "bloomgate.raw.1"; }

    void CreateFilter(const Slice *keys, int count, std::string *out) const override {
        std::vector<bg_key> batch(count);
        for (int i = 0; i < count; i++)
            batch[i] = {keys[i].data(), keys[i].size()};

        bg_raw layout;
        if (bg_raw_plan(batch.size(), 0.01, &layout) != BG_OK)
            errx(1, "%s", bg_last_error()->message);
        size_t start = out->size();
        out->append(layout.size, '\0').push_back(static_cast<char>(layout.shape));
        if (bg_raw_add_many(&layout, &(*out)[start], batch.data(), batch.size()) != BG_OK)
            errx(1, "%s", bg_last_error()->message);
    }

    bool KeyMayMatch(const Slice &key, const Slice &filter) const override {
        if (filter.empty())
            return true;
        size_t size = filter.size() - 1;
        bg_raw layout = {size, static_cast<uint8_t>(filter[size]), 0};
        return bg_raw_may_contain(&layout, filter.data(), key.data(), key.size());
    }
};

// ---- The rest measures what the policy saves. ----

constexpr int KEYS = 100000;
std::atomic<uint64_t> block_reads, bytes_read;

class CountedFile : public leveldb::RandomAccessFile {
  public:
    explicit CountedFile(leveldb::RandomAccessFile *file) : file_(file) {}

    Status Read(uint64_t offset, size_t size, Slice *result, char *scratch) const override {
        block_reads++;
        bytes_read += size;
        return file_->Read(offset, size, result, scratch);
    }

  private:
    std::unique_ptr<leveldb::RandomAccessFile> file_;
};

class CountingEnv : public leveldb::EnvWrapper {
  public:
    CountingEnv() : EnvWrapper(Env::Default()) {}

    Status NewRandomAccessFile(const std::string &name, leveldb::RandomAccessFile **file) override {
        Status status = target()->NewRandomAccessFile(name, file);
        if (status.ok())
            *file = new CountedFile(*file);
        return status;
    }
};

void check(const Status &status) {
    if (!status.ok())
        errx(1, "%s", status.ToString().c_str());
}

// The even keys are stored, and the odd ones are missing.
std::string key(int number) { return "key" + std::to_string(number); }

std::unique_ptr<leveldb::DB> make_database(const leveldb::Options &options,
                                           const std::string &path) {
    leveldb::DB *db;
    check(leveldb::DB::Open(options, path, &db));
    for (int i = 0; i < KEYS; i++)
        check(db->Put({}, key(2 * i), std::string(30, 'v')));
    db->CompactRange(nullptr, nullptr);
    return std::unique_ptr<leveldb::DB>(db);
}

int count_found(leveldb::DB &db, int parity) {
    leveldb::ReadOptions uncached;
    uncached.fill_cache = false;
    std::string value;
    int found = 0;
    for (int i = 0; i < KEYS; i++) {
        Status status = db.Get(uncached, key(2 * i + parity), &value);
        if (!status.IsNotFound())
            check(status);
        found += status.ok();
    }
    return found;
}

uintmax_t table_bytes(const std::string &path) {
    uintmax_t bytes = 0;
    for (const auto &file : std::filesystem::directory_iterator(path))
        bytes += file.path().extension() == ".ldb" ? file.file_size() : 0;
    return bytes;
}

void report(const char *name, const leveldb::FilterPolicy *policy, const std::string &directory) {
    static CountingEnv env;
    leveldb::Options options;
    options.env = &env;
    options.filter_policy = policy;
    options.create_if_missing = options.error_if_exists = true;
    std::string path = directory + "/" + name;
    auto db = make_database(options, path);
    int found = count_found(*db, 0);

    block_reads = bytes_read = 0;
    auto start = std::chrono::steady_clock::now();
    found += count_found(*db, 1);
    std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;
    std::printf("%-10s %10d %12ju %12ju %12.1f %14ju\n", name, found, uintmax_t{block_reads},
                uintmax_t{bytes_read}, time.count(), table_bytes(path));
}

} // namespace

int main(int argc, char **argv) {
    if (argc != 2)
        errx(2, "usage: leveldb_policy EMPTY_DIRECTORY");
    std::unique_ptr<const leveldb::FilterPolicy> builtin(leveldb::NewBloomFilterPolicy(10));
    BloomgatePolicy bloomgate;

    std::printf("With %d keys stored, the cost of looking up as many missing ones:\n", KEYS);
    std::printf("%-10s %10s %12s %12s %12s %14s\n", "filter", "keys found", "block reads",
                "bytes read", "milliseconds", "bytes on disk");
    report("none", nullptr, argv[1]);
    report("leveldb", builtin.get(), argv[1]);
    report("bloomgate", &bloomgate, argv[1]);
}
