# The tests and the benchmark. Included by the Makefile.
.PHONY: test-programs bench-programs lint format unit e2e test-hip6 test-conda-schedulers run-bench

TEST_FLAGS := -O2 -g -D_GNU_SOURCE -Itests/subjects
HIPCC ?= hipcc
CARGO ?= /usr/bin/cargo
RUSTC ?= /usr/bin/rustc
HIP_FLAGS := --offload-arch=gfx906 -std=c++17 -O2 -Wno-unused-result -Wno-deprecated-declarations
OUT := $(BUILD)/tests

UNIT_TESTS := $(patsubst tests/%.c,$(OUT)/%,$(wildcard tests/unit/*_test.c))
SUBJECTS := $(addprefix $(OUT)/subjects/,opencl_counts opencl_stacks opencl_events opencl_dlopen opencl_shim.so \
	opencl_contexts opencl_habits opencl_counter.so roctx.so hip_devices hip_habits \
	tbb_steals hip_counts hip_counts_stripped hip_counts_stripped_no_pie \
	hip_counts_in_library hip_module.co tbb_work omp_work_gcc omp_work_clang chase_lev \
	rayon_steals go_steals thread_times call_shapes rust_panics go_calls odd_symbols)
STAND_IN := $(OUT)/hsa/libhsa-runtime64.so.1
SUBJECT_HEADERS := $(wildcard tests/subjects/*.h)

test-programs: $(UNIT_TESTS) $(SUBJECTS) $(STAND_IN) $(BUILD)/demo-service bench-programs
bench-programs: $(OUT)/bench/opencl_loop $(OUT)/bench/tbb_fibonacci

$(BUILD)/libbpfprof.a: $(filter-out %/main.o,$(USER_OBJECTS))
	$(call quiet,AR) rm -f $@ && $(AR) rcs $@ $^

$(OUT)/unit/%: tests/unit/%.c $(BUILD)/libbpfprof.a $(wildcard tests/unit/*.h include/*.h)
	$(call quiet,CC) $(CC) $(USER_FLAGS) $(CFLAGS) $(LDFLAGS) $< $(BUILD)/libbpfprof.a \
		$(USER_LIBS) -lcmocka -o $@

$(OUT)/unit/api_tables_test: $(OUT)/api_headers.i
$(OUT)/unit/api_tables_test: USER_FLAGS += -DAPI_HEADERS='"$(OUT)/api_headers.i"'

$(OUT)/api_headers.i:
	$(call quiet,CPP) $(CC) -E -P -dD -D__HIP_PLATFORM_AMD__ -DCL_TARGET_OPENCL_VERSION=300 \
		-include CL/cl.h -include hip/hip_runtime_api.h -xc /dev/null -o $@

$(OUT)/%: tests/%.c $(SUBJECT_HEADERS)
	$(call quiet,CC) $(CC) $(TEST_FLAGS) $< -Wl,--as-needed -lOpenCL -pthread -o $@

$(OUT)/%.so: tests/%.c
	$(call quiet,CC) $(CC) $(TEST_FLAGS) -shared -fPIC $< -o $@

$(OUT)/%: tests/%.cpp $(SUBJECT_HEADERS)
	$(call quiet,CXX) $(CXX) -std=c++17 $(TEST_FLAGS) -s $< -ltbb -o $@

$(OUT)/%_gcc: tests/%.c $(SUBJECT_HEADERS)
	$(call quiet,CC) gcc $(TEST_FLAGS) -fopenmp -s $< -o $@

$(OUT)/%_clang: tests/%.c $(SUBJECT_HEADERS)
	$(call quiet,CC) $(CLANG) $(TEST_FLAGS) -fopenmp -s $< -o $@

$(OUT)/subjects/call_shapes: tests/subjects/call_shapes.cpp $(SUBJECT_HEADERS)
	$(call quiet,CXX) $(CXX) -std=c++17 $(TEST_FLAGS) -fcf-protection $< -pthread -o $@

$(OUT)/subjects/odd_symbols: TEST_FLAGS += -g0 -fno-pie -no-pie

$(OUT)/%: tests/%.rs
	$(call quiet,RUSTC) $(RUSTC) --edition 2021 -O $< -o $@

$(OUT)/%: tests/%.go
	$(call quiet,GO) GOCACHE=$(abspath $(OUT))/go-cache go build -o $@ $<

# In a copy, where cargo may write its lock file, and from Debian's crates.
$(OUT)/subjects/rayon_steals: $(wildcard tests/subjects/rayon/*)
	$(call quiet,CARGO) cp -r $(<D) $(OUT) && cd $(OUT)/rayon && mkdir -p .cargo && \
		printf '[source.crates-io]\nreplace-with = "debian"\n[source.debian]\ndirectory = "%s"\n' \
			/usr/share/cargo/registry >.cargo/config.toml && \
		RUSTC=$(RUSTC) $(CARGO) build -q --release --offline && cp target/release/$(@F) ../subjects

$(OUT)/%: tests/%.hip $(SUBJECT_HEADERS)
	$(call quiet,HIPCC) $(HIPCC) $(HIP_FLAGS) $< -pthread -o $@

$(OUT)/%_stripped: $(OUT)/%
	$(call quiet,STRIP) strip $< -o $@

$(OUT)/%_stripped_no_pie: tests/%.hip $(SUBJECT_HEADERS)
	$(call quiet,HIPCC) $(HIPCC) $(HIP_FLAGS) -Xarch_host -fno-pie -no-pie -s $< -pthread -o $@

$(OUT)/%_in_library: tests/%.hip $(SUBJECT_HEADERS)
	$(call quiet,HIPCC) $(HIPCC) $(HIP_FLAGS) -shared -fPIC -s $< -pthread -o $@.so && \
		$(CC) $(abspath $@.so) -o $@

$(OUT)/%.co: tests/%.hip
	$(call quiet,HIPCC) $(HIPCC) $(HIP_FLAGS) --genco $< -o $@

$(STAND_IN): $(wildcard tests/hsa/*.[ch]) tests/hsa/exports.map
	$(call quiet,CC) $(CC) $(TEST_FLAGS) -shared -fPIC $(filter %.c,$^) -lelf -pthread \
		-Wl,-soname,$(@F),--version-script=tests/hsa/exports.map,-Bsymbolic -o $@

unit: $(UNIT_TESTS)
	@status=0; for test in $^; do $$test || status=1; done; exit $$status

# Debian's own kernel, unpacked and not installed: its verifier is stricter than newer ones.
$(OUT)/vmlinuz:
	$(call quiet,KERNEL) scripts/packages unpack $$(apt-cache depends linux-image-cloud-amd64 | \
		awk '/Depends/ { print $$2; exit }') '/boot/vmlinuz-*' >$@

# ONLY=pattern picks tests by name.
e2e: all test-programs $(OUT)/vmlinuz
	@BUILD=$(BUILD) tests/e2e/run '$(ONLY)'

# The HIP tests on conda-forge's runtime, which micromamba installs. The subjects use nothing that
# changed since 5, so it takes the old name.
HIP6 ?= $(abspath $(BUILD))/hip6
test-hip6: all test-programs
	test -d $(HIP6) || micromamba create -qy -p $(HIP6) -c conda-forge 'hip-runtime-amd=6.*'
	ln -sf libamdhip64.so.6 $(HIP6)/lib/libamdhip64.so.5
	HIP_LIBRARIES=$(HIP6)/lib BUILD=$(BUILD) tests/e2e/run test_hip

# The schedulers' tests on conda-forge's builds of their runtimes.
CONDA_SCHEDULERS ?= $(abspath $(BUILD))/conda-schedulers
test-conda-schedulers: all test-programs
	test -d $(CONDA_SCHEDULERS) || \
		micromamba create -qy -p $(CONDA_SCHEDULERS) -c conda-forge tbb llvm-openmp libgomp
	ln -sf libomp.so $(CONDA_SCHEDULERS)/lib/libomp.so.5
	for runtime in tbb libomp libgomp; do \
		SCHEDULER_LIBRARIES=$(CONDA_SCHEDULERS)/lib BUILD=$(BUILD) tests/e2e/run $$runtime || exit; \
	done

run-bench:
	@BUILD=$(BUILD) tests/bench/run

CODE := $(shell find bpf demo include packaging tests user vmlinux -name '*.[ch]' -o -name '*.cpp' -o -name '*.hip')
SCRIPTS := $(wildcard .ci/run demo/run scripts/* tests/*/run tests/e2e/*.sh packaging/*.*sh)
TIDIED := $(patsubst %,$(BUILD)/tidy/%.ok,$(filter-out %.h %.hip,$(CODE)))

TIDY_FLAGS = $(USER_FLAGS) -Itests/subjects -DAPI_HEADERS=\"\"
$(BUILD)/tidy/bpf/%: TIDY_FLAGS = $(BPF_FLAGS)
$(BUILD)/tidy/%.cpp.ok: TIDY_FLAGS = -std=c++17 -Itests/subjects

$(BUILD)/tidy/%.ok: % .clang-tidy $(filter %.h,$(CODE)) | $(SKELETONS)
	$(call quiet,TIDY) clang-tidy --quiet $< -- $(TIDY_FLAGS) >$@.log 2>&1 && touch $@ || \
		{ cat $@.log; exit 1; }

lint: $(TIDIED)
	clang-format --dry-run -Werror $(CODE)
	shellcheck -x $(SCRIPTS)

format:
	clang-format -i $(CODE)
