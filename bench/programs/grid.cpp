// Times a kind beside Boost.Bloom's layouts, on fresh keys in every round.
//
//     grid bloom|split-block|classic KEYS RATE integers|strings ROUNDS [BATCH...]
//
// All the keys go in one call, which the output gives as a batch of 0. Then up to ten million go
// again, into the full filter, in calls of each BATCH; 1 is the inline calls. Prints a JSON
// line for each contender and batch size, with median nanoseconds a key.
#include <bloomgate/inline.h>

#include <boost/bloom.hpp>

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <functional>
#include <map>
#include <memory>
#include <random>
#include <string>
#include <string_view>
#include <vector>

namespace {

const char *kind;

enum operation { ADD, ABSENT, HALF, OPERATIONS };

uint64_t scramble(uint64_t x) {
    x = (x ^ x >> 33) * 0xff51afd7ed558ccd;
    x = (x ^ x >> 33) * 0xc4ceb9fe1a85ec53;
    return x ^ x >> 33;
}

bool is_member(operation step, uint64_t round, size_t i) {
    return step == ADD || (step == HALF && scramble(~round - i) % 2 == 0);
}

struct integers {
    using key = uint64_t;
    using hash = boost::hash<key>;
    std::vector<key> keys;

    explicit integers(size_t count) : keys(count) {}

    void choose(operation step, uint64_t round) {
        for (size_t i = 0; i < keys.size(); i++)
            keys[i] = scramble(round + 2 * i + !is_member(step, round, i));
    }
};

// Keys of 8 to 120 random bytes, end to end. Starting one byte later makes a key that is absent.
struct strings {
    using key = bg_key;
    struct hash {
        using is_avalanching = std::true_type; // as Boost declares for its string hash
        size_t operator()(key k) const {
            return boost::hash<std::string_view>()({static_cast<const char *>(k.data), k.size});
        }
    };
    std::vector<key> keys;
    std::vector<uint64_t> text;

    explicit strings(size_t count) : keys(count), text(count * 8 + count / 8 + 4096) {
        uint64_t seed = std::random_device()();
        for (uint64_t &word : text)
            word = scramble(seed++);
    }

    void choose(operation step, uint64_t round) {
        const char *next = reinterpret_cast<const char *>(text.data());
        for (size_t i = 0; i < keys.size(); next += keys[i++].size)
            keys[i] = {next + !is_member(step, round, i), 8 + scramble(round + i) % 113};
    }
};

template <class Key> struct contender {
    std::string name;
    double bits;
    std::function<void()> clear;
    std::function<void(const Key *, size_t, size_t)> add;
    std::function<void(const Key *, size_t, size_t, bool *)> look_up;
    std::map<size_t, std::array<std::vector<double>, OPERATIONS>> times; // by batch
    size_t false_positives = 0;
};

template <class Call> void in_batches(size_t count, size_t batch, Call call) {
    for (size_t start = 0, step = batch ? batch : count; start < count; start += step)
        call(start, std::min(step, count - start));
}

BG_INLINE void add_one(const bg_inline &f, uint64_t key) { bg_inline_add_u64(&f, key); }
BG_INLINE void add_one(const bg_inline &f, bg_key key) { bg_inline_add(&f, key.data, key.size); }
BG_INLINE bool has_one(const bg_inline &f, uint64_t key) {
    return bg_inline_may_contain_u64(&f, key);
}
BG_INLINE bool has_one(const bg_inline &f, bg_key k) {
    return bg_inline_may_contain(&f, k.data, k.size);
}

bg_inline inline_of(bg_filter *filter) {
    bg_inline fast;
    if (bg_inline_of(filter, &fast) != BG_OK)
        throw std::runtime_error(bg_last_error()->message);
    return fast;
}

void add_many(bg_filter *f, const uint64_t *keys, size_t n) { bg_add_many_u64(f, keys, n); }
void add_many(bg_filter *f, const bg_key *keys, size_t n) { bg_add_many(f, keys, n); }
void has_many(bg_filter *f, const uint64_t *keys, size_t n, bool *answers) {
    bg_may_contain_many_u64(f, keys, n, answers);
}
void has_many(bg_filter *f, const bg_key *keys, size_t n, bool *answers) {
    bg_may_contain_many(f, keys, n, answers);
}

template <class Key> contender<Key> ours(size_t capacity, double rate, unsigned threads) {
    bg_options options{};
    options.kind = kind;
    options.capacity = capacity;
    options.fp_rate = rate;
    options.threads = threads;
    bg_filter *f = nullptr;
    if (bg_create(&options, &f) != BG_OK)
        throw std::runtime_error(bg_last_error()->message);
    std::shared_ptr<bg_filter> owner(f, bg_free);
    return {threads == 1 ? "bloomgate" : "bloomgate on all cores", 8.0 * bg_describe(f).bytes,
            [owner] { bg_clear(owner.get()); },
            [=](const Key *keys, size_t count, size_t batch) {
                if (batch == 1)
                    std::for_each(keys, keys + count,
                                  [fast = inline_of(f)](Key key) { add_one(fast, key); });
                else
                    in_batches(count, batch, [=](size_t i, size_t n) { add_many(f, keys + i, n); });
            },
            [=](const Key *keys, size_t count, size_t batch, bool *answers) {
                if (batch == 1)
                    std::transform(keys, keys + count, answers,
                                   [fast = inline_of(f)](Key k) { return has_one(fast, k); });
                else
                    in_batches(count, batch,
                               [=](size_t i, size_t n) { has_many(f, keys + i, n, answers + i); });
            }};
}

// A layout takes part if it meets the rate within 1.10 times the textbook's bits.
template <class Keys, size_t Blocks, class Block>
void enter_boost(std::vector<contender<typename Keys::key>> &field, const char *name,
                 size_t capacity, double rate) {
    using Key = typename Keys::key;
    using filter = boost::bloom::filter<Key, Blocks, Block, 0, typename Keys::hash>;
    double textbook = -std::log2(rate) / M_LN2 * capacity;
    if (filter::capacity_for(capacity, rate) > 1.105 * textbook)
        return;
    auto f = std::make_shared<filter>(capacity, rate);
    field.push_back(
        {name, double(f->capacity()), [f] { f->clear(); },
         [=](const Key *keys, size_t count, size_t batch) {
             filter &boost = *f;
             if (batch == 1)
                 std::for_each(keys, keys + count, [&](Key key) { boost.insert(key); });
             else
                 in_batches(count, batch,
                            [&](size_t i, size_t n) { boost.insert(keys + i, keys + i + n); });
         },
         [=](const Key *keys, size_t count, size_t batch, bool *answers) {
             const filter &boost = *f;
             if (batch == 1)
                 std::transform(keys, keys + count, answers,
                                [&](Key key) { return boost.may_contain(key); });
             else
                 in_batches(count, batch, [&](size_t i, size_t n) {
                     boost.may_contain(
                         keys + i, keys + i + n,
                         [out = answers + i](const Key &, bool found) mutable { *out++ = found; });
                 });
         }});
}

template <class Keys> auto enter_all(size_t count, double rate) {
    using boost::bloom::block, boost::bloom::fast_multiblock32, boost::bloom::fast_multiblock64;
    std::vector<contender<typename Keys::key>> field{ours<typename Keys::key>(count, rate, 1)};
    if (count >= 1000000)
        field.push_back(ours<typename Keys::key>(count, rate, BG_ALL_CORES));
    if (std::strcmp(kind, "classic") == 0) {
        enter_boost<Keys, 7, block<unsigned char, 1>>(field, "7 x 1 bit", count, rate);
    } else if (rate > 0.001) {
        enter_boost<Keys, 1, fast_multiblock32<8>>(field, "1 x 32<8>", count, rate);
        enter_boost<Keys, 1, fast_multiblock64<8>>(field, "1 x 64<8>", count, rate);
        enter_boost<Keys, 1, fast_multiblock64<5>>(field, "1 x 64<5>", count, rate);
    } else {
        enter_boost<Keys, 2, fast_multiblock32<8>>(field, "2 x 32<8>", count, rate);
        enter_boost<Keys, 2, fast_multiblock64<8>>(field, "2 x 64<8>", count, rate);
        enter_boost<Keys, 1, fast_multiblock64<12>>(field, "1 x 64<12>", count, rate);
    }
    return field;
}

template <class Key>
void time_step(contender<Key> &next, operation step, size_t batch, uint64_t round,
               const std::vector<Key> &keys, bool *answers) {
    size_t count = batch ? std::min<size_t>(keys.size(), 10000000) : keys.size();
    if (step == ADD && batch == 0)
        next.clear();
    auto start = std::chrono::steady_clock::now();
    if (step == ADD)
        next.add(keys.data(), count, batch);
    else
        next.look_up(keys.data(), count, batch, answers);
    std::chrono::duration<double, std::nano> took = std::chrono::steady_clock::now() - start;
    next.times[batch][step].push_back(took.count() / count);

    if (step == ABSENT && batch == 0)
        next.false_positives += std::count(answers, answers + count, true);
    for (size_t i = 0; step == HALF && i < count; i += 97)
        if (is_member(step, round, i) && !answers[i])
            throw std::runtime_error(next.name + " lost a key");
}

double median(std::vector<double> values) {
    std::sort(values.begin(), values.end());
    return values[values.size() / 2];
}

template <class Keys>
void race(size_t count, double rate, int rounds, const std::vector<size_t> &batches) {
    Keys source(count);
    auto field = enter_all<Keys>(count, rate);
    auto answers = std::make_unique<bool[]>(count);
    std::mt19937_64 random(std::random_device{}());
    for (int i = 0; i < rounds; i++) {
        uint64_t round = random();
        for (operation step : {ADD, ABSENT, HALF}) {
            source.choose(step, round);
            for (size_t batch : batches) {
                std::shuffle(field.begin(), field.end(),
                             random); // no one always meets a warm cache
                for (auto &next : field)
                    time_step(next, step, batch, round, source.keys, answers.get());
            }
        }
    }
    for (auto &next : field)
        for (auto &[batch, times] : next.times)
            std::printf(R"({"name": "%s", "batch": %zu, "bits": %.2f, "rate": %.3g, )"
                        R"("add": %.3f, "absent": %.3f, "half": %.3f})"
                        "\n",
                        next.name.c_str(), batch, next.bits / count,
                        double(next.false_positives) / count / rounds, median(times[ADD]),
                        median(times[ABSENT]), median(times[HALF]));
}

} // namespace

int main(int argc, char **argv) try {
    if (argc < 6)
        throw std::runtime_error(
            "usage: grid bloom|split-block|classic KEYS RATE integers|strings ROUNDS [BATCH...]");
    std::vector<size_t> batches{0};
    for (int i = 6; i < argc; i++)
        batches.push_back(std::stoull(argv[i]));
    kind = argv[1];
    auto run = std::strcmp(argv[4], "strings") == 0 ? race<strings> : race<integers>;
    run(std::stoull(argv[2]), std::stod(argv[3]), std::stoi(argv[5]), batches);
} catch (const std::exception &error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
