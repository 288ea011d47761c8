# The benchmark's subjects and peers. docs/performance.md has the method.
BENCH := $(OUT)/bench
DEBIAN13 := $(abspath $(BUILD))/debian13
DEBIAN13_LIBRARIES := $(DEBIAN13)/usr/lib/x86_64-linux-gnu

# Unpacked and not installed: its programs run through its own loader.
$(DEBIAN13)/unpacked:
	$(call quiet,FETCH) debootstrap --download-only --variant=minbase \
		--include=bpftrace,uftrace,libsqlite3-0,libglib2.0-0t64,libjansson4 trixie $(@D) >$@.log && \
		for package in $(@D)/var/cache/apt/archives/*.deb; do dpkg-deb -x $$package $(@D) || exit; done && \
		rm -r $(@D)/var/cache/apt && touch $@

REAL_LIBRARIES := glib-2.0 jansson sqlite3 zlib
ON_DEBIAN13 := -Wl,--dynamic-linker=$(DEBIAN13_LIBRARIES)/ld-linux-x86-64.so.2 \
	-Wl,--disable-new-dtags,-rpath,$(DEBIAN13_LIBRARIES)
BENCH_SUBJECTS := $(addprefix $(BENCH)/,opencl_loop opencl_loop_debian13 hip_loop tbb_fibonacci \
	library_calls library_calls_debian13 many_calls switch_loop empty_probes)

run-bench: $(BENCH_SUBJECTS) $(BENCH)/empty_probes.bpf.o $(BENCH)/large_library.so \
	$(OUT)/hsa/libhsa-runtime64.so.1 $(DEBIAN13)/unpacked

$(BENCH_SUBJECTS): tests/bench/timed.h
$(BENCH)/hip_loop: HIP_FLAGS += -Itests/subjects

$(BENCH)/opencl_loop_debian13: tests/bench/opencl_loop.c
	$(call quiet,CC) $(CC) $(TEST_FLAGS) tests/bench/opencl_loop.c $(ON_DEBIAN13) -lOpenCL -o $@

$(BENCH)/library_calls_debian13: TEST_FLAGS += $(ON_DEBIAN13)
$(BENCH)/library_calls $(BENCH)/library_calls_debian13: tests/bench/library_calls.c
	$(call quiet,CC) $(CC) $(TEST_FLAGS) $< $$(pkg-config --cflags --libs $(REAL_LIBRARIES)) -o $@

$(BENCH)/empty_probes: tests/bench/empty_probes.c $(BUILD)/libbpfprof.a
	$(call quiet,CC) $(CC) $(USER_FLAGS) $(TEST_FLAGS) $< $(BUILD)/libbpfprof.a $(USER_LIBS) -o $@

$(BENCH)/%.bpf.o: tests/bench/%.bpf.c
	$(call quiet,BPF) $(CLANG) $(BPF_FLAGS) $(WARNINGS) -c $< -o $@

$(BENCH)/%.so: tests/bench/%.S
	$(call quiet,AS) $(CC) -shared $< -o $@

$(BUILD)/tidy/tests/bench/%.bpf.c.ok: TIDY_FLAGS = $(BPF_FLAGS)
SCRIPTS += $(wildcard tests/bench/*.sh)

test-programs: $(OUT)/subjects/short_functions $(OUT)/subjects/hip_hot_choices
