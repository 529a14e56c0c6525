#include "base/eh_frame.h"

#include <dwarf.h>
#include <unistd.h>

#include "base/memory.h"

enum { MOST_FUNCTIONS = 1 << 24 };

struct header {
    uint8_t version, frames_encoding, count_encoding, entry_encoding;
    int32_t frames;
    uint32_t count;
};

bool eh_frame_index_read(struct eh_frame_index *index, int fd, uint64_t file_offset,
                         uint64_t address, uint64_t size) {
    *index = (struct eh_frame_index){0};
    struct header header;
    if (pread(fd, &header, sizeof header, (off_t)file_offset) != sizeof header ||
        header.version != 1 || header.frames_encoding != (DW_EH_PE_pcrel | DW_EH_PE_sdata4) ||
        header.count_encoding != DW_EH_PE_udata4 ||
        header.entry_encoding != (DW_EH_PE_datarel | DW_EH_PE_sdata4) ||
        header.count > MOST_FUNCTIONS || header.count > size / sizeof *index->entries)
        return false;
    index->base = address;
    index->entries = xcalloc(header.count + 1, sizeof *index->entries);
    ssize_t length = pread(fd, index->entries, header.count * sizeof *index->entries,
                           (off_t)(file_offset + sizeof header));
    index->count = length > 0 ? (size_t)length / sizeof *index->entries : 0;
    return true;
}

size_t eh_frame_index_rank(const struct eh_frame_index *index, uint64_t address) {
    size_t low = 0;
    for (size_t high = index->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (eh_frame_index_function(index, middle) <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}
