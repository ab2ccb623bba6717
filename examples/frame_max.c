/* Prints the maximum of each frame of a little-endian uint16 dataset, using nothing but read(2).
 *
 *   cc -O2 -o frame_max frame_max.c
 *   ./frame_max /mnt/h5/detector/frames 256 256
 */
#include <endian.h>
#include <err.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static size_t dimension(const char *text) {
    char *end;
    long value = strtol(text, &end, 10);
    if (*end || value < 1 || value > INT32_MAX)
        errx(2, "%s is not a height or width", text);
    return value;
}

int main(int argc, char **argv) {
    if (argc != 4)
        errx(2, "usage: frame_max FILE HEIGHT WIDTH");
    size_t pixels = dimension(argv[2]) * dimension(argv[3]);
    uint16_t *frame = calloc(pixels, sizeof *frame);
    if (!frame)
        err(1, "memory for a frame");
    int fd = open(argv[1], O_RDONLY);
    if (fd < 0)
        err(1, "%s", argv[1]);

    for (size_t number = 0;; number++) {
        for (size_t have = 0, want = pixels * sizeof *frame; have < want;) {
            ssize_t got = read(fd, (char *)frame + have, want - have);
            if (got < 0)
                err(1, "frame %zu", number);
            if (got == 0 && have > 0)
                errx(1, "the file ends inside frame %zu; check the height and width", number);
            if (got == 0)
                return 0;
            have += got;
        }
        unsigned max = 0;
        for (size_t i = 0; i < pixels; i++)
            if (le16toh(frame[i]) > max)
                max = le16toh(frame[i]);
        printf("%zu %u\n", number, max);
    }
}
