# The fuzzers, and the suite under ASan and UBSan. Included by the Makefile.
.PHONY: fuzzers fuzz test-sanitizers

SANITIZE := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
FUZZ := $(BUILD)/fuzz
FUZZERS := $(patsubst tests/fuzz/%.c,$(FUZZ)/%,$(wildcard tests/fuzz/*.c))
FUZZED_SOURCES := $(wildcard $(patsubst %,user/%/*.c,probe profile report runtime target))
FUZZED_OBJECTS := $(FUZZED_SOURCES:%.c=$(FUZZ)/%.o)

# Each depends on its plain twin, and so on the same headers.
$(FUZZED_OBJECTS): $(FUZZ)/%.o: $(BUILD)/%.o
	$(call quiet,CC) $(CLANG) $(USER_FLAGS) $(SANITIZE) -fsanitize=fuzzer-no-link -c $*.c -o $@

$(FUZZ)/libfuzzed.a: $(FUZZED_OBJECTS)
	$(call quiet,AR) rm -f $@ && $(AR) rcs $@ $^

$(FUZZERS): $(FUZZ)/%: tests/fuzz/%.c $(wildcard tests/fuzz/*.h) $(FUZZ)/libfuzzed.a $(BUILD)/libbpfprof.a
	$(call quiet,CC) $(CLANG) $(USER_FLAGS) $(SANITIZE) -fsanitize=fuzzer $(filter-out %.h,$^) \
		$(USER_LIBS) -o $@

fuzzers: $(FUZZERS) $(addprefix $(OUT)/subjects/,call_shapes go_steals_stripped rayon_steals)

fuzz: fuzzers
	@BUILD=$(BUILD) tests/fuzz/run '$(ONLY)'

# Finds go to files, since a test may expect bpfprof to fail, or hide its stderr. GCC's shared UBSan
# would ignore that.
SANITIZED := CC=gcc BUILD=$(BUILD)/sanitized CFLAGS='$(SANITIZE)' LDFLAGS='-static-libasan -static-libubsan'

test-sanitizers:
	$(MAKE) $(SANITIZED) all test-programs
	@finds=$$(mktemp -d) && chmod 777 $$finds && \
	export ASAN_OPTIONS=log_path=$$finds/asan UBSAN_OPTIONS=log_path=$$finds/ubsan:print_stacktrace=1 && \
	G_SLICE=always-malloc $(MAKE) -j1 $(SANITIZED) unit e2e; status=$$?; \
	if grep -rh '' $$finds; then status=1; fi; rm -r $$finds; exit $$status
