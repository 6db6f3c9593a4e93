/* Giving a new file the access and attributes of the file that it replaces. */
#include "os/files.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#if defined(__linux__)
#include <sys/xattr.h>

#define ACL_NAME "system.posix_acl_access"
enum { MOST_ATTRIBUTE_BYTES = 1 << 16 }; /* Linux's limit for a value, and for the list of names */

/* An ACL is a 4-byte version, then entries of a 2-byte tag, 2 bytes of rights and a 4-byte id. */
static void deny_owning_group(char *acl, ssize_t size) {
    enum { OWNING_GROUP = 4 };
    for (ssize_t at = 4; at + 8 <= size; at += 8)
        if (acl[at] == OWNING_GROUP)
            acl[at + 2] = 0;
}

/* Linux keeps ACLs as attributes under "system.". Those must be copied. Others may be beyond this
 * user's rights, and a signature of the old contents would not fit the new. */
static bool copy_attribute(int from, int to, const char *name, bool same_group, char *value) {
    if (strcmp(name, "security.ima") == 0 || strcmp(name, "security.evm") == 0)
        return true;
    ssize_t size = fgetxattr(from, name, value, MOST_ATTRIBUTE_BYTES);
    if (!same_group && strcmp(name, ACL_NAME) == 0)
        deny_owning_group(value, size);
    if (size >= 0 && fsetxattr(to, name, value, (size_t)size, 0) == 0)
        return true;
    return strncmp(name, "system.", 7) != 0 &&
           (errno == EPERM || errno == EACCES || errno == ENOTSUP || errno == ENODATA);
}

static bool copy_attributes(int from, int to, bool same_group) {
    fremovexattr(to, ACL_NAME); /* the folder's default ACL, which the old file may not have had */
    ssize_t size = flistxattr(from, NULL, 0);
    if (size <= 0)
        return size == 0 || errno == ENOTSUP;
    char *names = malloc(2 * (size_t)MOST_ATTRIBUTE_BYTES);
    size = names ? flistxattr(from, names, MOST_ATTRIBUTE_BYTES) : -1;
    bool copied = size >= 0;
    for (ssize_t at = 0; copied && at < size; at += (ssize_t)strlen(names + at) + 1)
        copied = copy_attribute(from, to, names + at, same_group, names + MOST_ATTRIBUTE_BYTES);
    free(names);
    return copied;
}

/* With an ACL, the group's bits are a mask over its entries, and the ACL has set the mode. */
static bool acl_sets_mode(int file) { return fgetxattr(file, ACL_NAME, NULL, 0) > 0; }

#else
#ifdef __APPLE__
#include <copyfile.h>
#endif

static bool copy_attributes(int from, int to, bool same_group) {
    (void)from, (void)to, (void)same_group;
#ifdef __APPLE__
    return fcopyfile(from, to, NULL, COPYFILE_ACL | COPYFILE_XATTR) == 0 || errno == ENOTSUP;
#else
    return true;
#endif
}

static bool acl_sets_mode(int file) { return (void)file, false; }
#endif

bool bg_os_copy_access(const bg_file *from, const bg_file *to) {
    int old = (int)from->handle, fresh = (int)to->handle;
    struct stat facts;
    if (fstat(old, &facts) != 0)
        return false;
    /* Only root can keep another user's ownership; anyone else keeps the group if they may. */
    bool same_group = fchown(fresh, facts.st_uid, facts.st_gid) == 0 ||
                      fchown(fresh, (uid_t)-1, facts.st_gid) == 0;
    return copy_attributes(old, fresh, same_group) &&
           (acl_sets_mode(fresh) || fchmod(fresh, facts.st_mode & (same_group ? 0777 : 0707)) == 0);
}
