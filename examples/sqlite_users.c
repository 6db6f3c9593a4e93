/* A filter in front of SQLite: most lookups of users who do not exist never reach the database. */
#include <bloomgate.h>

#include <err.h>
#include <sqlite3.h>
#include <stdio.h>
#include <string.h>

enum { USERS = 50000, LOOKUPS = 200000, NO_USER = -1 };

typedef struct directory {
    sqlite3 *db;
    sqlite3_stmt *select;
    bg_filter *names;
} directory;

static sqlite3_stmt *prepare(sqlite3 *db, const char *sql) {
    sqlite3_stmt *statement;
    if (sqlite3_prepare_v2(db, sql, -1, &statement, NULL) != SQLITE_OK)
        errx(1, "%s", sqlite3_errmsg(db));
    return statement;
}

static bool next_row(sqlite3_stmt *statement) {
    int result = sqlite3_step(statement);
    if (result != SQLITE_ROW && result != SQLITE_DONE)
        errx(1, "%s", sqlite3_errstr(result));
    return result == SQLITE_ROW;
}

/* A temporary database of the users user0, user4, user8 and so on. */
static sqlite3 *make_database(void) {
    sqlite3 *db;
    if (sqlite3_open("", &db) != SQLITE_OK ||
        sqlite3_exec(db, "CREATE TABLE users (id INTEGER PRIMARY KEY, name TEXT UNIQUE)", NULL,
                     NULL, NULL) != SQLITE_OK)
        errx(1, "%s", sqlite3_errmsg(db));
    sqlite3_stmt *fill =
        prepare(db, "WITH ids(id) AS (SELECT 0 UNION ALL SELECT id + 1 FROM ids LIMIT ?) "
                    "INSERT INTO users SELECT id, 'user' || (id * 4) FROM ids");
    sqlite3_bind_int(fill, 1, USERS);
    next_row(fill);
    sqlite3_finalize(fill);
    return db;
}

/* From here on, add each new name to the filter before its row is committed. */
static bg_filter *filter_names(sqlite3 *db) {
    bg_filter *names;
    if (bg_create(&(bg_options){.capacity = USERS, .fp_rate = 0.01}, &names) != BG_OK)
        errx(1, "%s", bg_last_error()->message);
    sqlite3_stmt *all = prepare(db, "SELECT name FROM users");
    while (next_row(all)) {
        const unsigned char *name = sqlite3_column_text(all, 0);
        if (bg_add(names, name, (size_t)sqlite3_column_bytes(all, 0)) != BG_OK)
            errx(1, "%s", bg_last_error()->message);
    }
    sqlite3_finalize(all);
    return names;
}

static int query_user(const directory *users, const char *name) {
    sqlite3_bind_text(users->select, 1, name, -1, SQLITE_TRANSIENT);
    int id = next_row(users->select) ? sqlite3_column_int(users->select, 0) : NO_USER;
    sqlite3_reset(users->select);
    return id;
}

/* "No" is certain. "Maybe" is settled by the database. */
static int find_user(const directory *users, const char *name) {
    if (!bg_may_contain(users->names, name, strlen(name)))
        return NO_USER;
    return query_user(users, name);
}

/* SQLite's own count of the queries run since the last call. */
static int take_query_count(const directory *users) {
    return sqlite3_stmt_status(users->select, SQLITE_STMTSTATUS_RUN, true);
}

int main(void) {
    directory users = {.db = make_database()};
    users.select = prepare(users.db, "SELECT id FROM users WHERE name = ?");
    users.names = filter_names(users.db);

    int plain_queries = 0, filtered_queries = 0, missing = 0, different = 0;
    for (int i = 0; i < LOOKUPS; i++) {
        char name[32];
        snprintf(name, sizeof name, "user%d", i);
        int id = query_user(&users, name);
        plain_queries += take_query_count(&users);
        different += find_user(&users, name) != id;
        filtered_queries += take_query_count(&users);
        missing += id == NO_USER;
    }

    printf("lookups of missing users: %d\n", missing);
    printf("queries without the filter: %d\n", plain_queries);
    printf("queries with the filter: %d\n", filtered_queries);
    printf("different results: %d\n", different);
    printf("The filter saved %.1f%% of the queries for missing users.\n",
           100.0 * (plain_queries - filtered_queries) / missing);

    bg_free(users.names);
    sqlite3_finalize(users.select);
    sqlite3_close(users.db);
    return different != 0;
}
