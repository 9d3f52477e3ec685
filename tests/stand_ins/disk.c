// Preloaded, it makes the disk fill up, or kills the process, in the middle of a file.
//
// DISK_FOLDER the folder that it watches
// DISK_BYTES  how large a file there may grow
// DISK_KILLS  if set, the process is killed there instead

#define _GNU_SOURCE
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

ssize_t write(int file, const void *bytes, size_t length) {
    char link[64], path[4096] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", file);
    if (readlink(link, path, sizeof path - 1) > 0 && strstr(path, getenv("DISK_FOLDER")) == path) {
        long room = atol(getenv("DISK_BYTES")) - lseek(file, 0, SEEK_CUR);
        if (room <= 0 && getenv("DISK_KILLS")) raise(SIGKILL);
        if (room <= 0) return errno = ENOSPC, -1;
        if ((size_t)room < length) length = room;
    }
    return syscall(SYS_write, file, bytes, length);
}
