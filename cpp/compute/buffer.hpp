// Aligned memory for the kernels.
#pragma once

#include <sys/mman.h>

#include <cstdlib>
#include <memory>
#include <new>

#include "compute/index.hpp"

namespace rbm {

// Uninitialised, so the part that is never written takes no physical memory. That lets a buffer be
// sized once, for the worst case.
class Buffer {
public:
    explicit Buffer(Index bytes) {
        constexpr Index kHugePage = Index{2} << 20;
        const Index alignment = bytes < kHugePage ? 128 : kHugePage;
        const Index size = round_up(bytes + 1, alignment);
        void* memory = nullptr;
        if (posix_memalign(&memory, alignment, size) != 0) throw std::bad_alloc();
        memory_.reset(memory);
#ifdef MADV_HUGEPAGE
        if (alignment == kHugePage) madvise(memory, size, MADV_HUGEPAGE);
#endif
    }

    template <class T>
    [[nodiscard]] T* as() const {
        return static_cast<T*>(memory_.get());
    }

private:
    struct Free {
        void operator()(void* memory) const { std::free(memory); }
    };
    std::unique_ptr<void, Free> memory_;
};

}  // namespace rbm
