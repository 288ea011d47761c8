# `make` builds build/bpfprof. README.md lists the other targets; V=1 shows the commands.
CLANG ?= clang
BPFTOOL ?= $(or $(shell command -v bpftool),/usr/sbin/bpftool)
CFLAGS ?= -O2 -g
BUILD ?= build

WARNINGS := -Wall -Wextra -Werror
LIBRARIES := libbpf libdw libelf glib-2.0 jansson
LIBRARY_INCLUDES = $(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(LIBRARIES) 2>/dev/null))
USER_FLAGS := -std=gnu11 -D_GNU_SOURCE -Iuser -Iinclude -isystem $(BUILD) $(LIBRARY_INCLUDES)
USER_LIBS := $(shell pkg-config --libs $(LIBRARIES) 2>/dev/null) -lZydis -liberty -lm
BPF_FLAGS := -target bpf -mcpu=v3 -O2 -g -Iinclude -Ivmlinux -I/usr/include/x86_64-linux-gnu

USER_SOURCES := $(wildcard user/*/*.c)
USER_OBJECTS := $(USER_SOURCES:%.c=$(BUILD)/%.o)
SKELETONS := $(BUILD)/bpfprof.skel.h $(BUILD)/scout.skel.h

ifeq ($(V),1)
quiet = mkdir -p $(@D);
else
quiet = @mkdir -p $(@D); printf '  %-6s %s\n' $(1) $@;
endif

.DELETE_ON_ERROR:
.PHONY: all packages-present clean demo test bench

all: $(BUILD)/bpfprof

packages-present:
	@CC="$(CC)" CLANG="$(CLANG)" BPFTOOL="$(BPFTOOL)" scripts/packages check

$(BUILD)/%.bpf.o: bpf/%.bpf.c | packages-present
	$(call quiet,BPF) $(CLANG) $(BPF_FLAGS) $(WARNINGS) -MMD -MP -c $< -o $@

# Linking drops the DWARF, which would otherwise be embedded too.
$(SKELETONS): $(BUILD)/%.skel.h: $(BUILD)/%.bpf.o
	$(call quiet,SKEL) $(BPFTOOL) gen object $(BUILD)/linked_$*.bpf.o $< && \
		$(BPFTOOL) gen skeleton $(BUILD)/linked_$*.bpf.o name $*_bpf >$@

# -MD, since the skeleton counts as a system header.
$(BUILD)/user/%.o: user/%.c | $(SKELETONS)
	$(call quiet,CC) $(CC) $(USER_FLAGS) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) -fPIE -MD -MP -c $< -o $@

$(BUILD)/user/report/html.o: $(wildcard user/report/page/*)

$(BUILD)/bpfprof: $(USER_OBJECTS)
	$(call quiet,LINK) $(CC) $(CFLAGS) $(LDFLAGS) -pie $^ $(USER_LIBS) -o $@

clean:
	rm -rf $(BUILD)

# Installs a group of packages, then makes a target in a make that can see them. Under sudo, the
# build folder goes back to the user, whose next plain `make` would otherwise fail.
define with_packages
	@scripts/packages install $(1)
	@$(MAKE) --no-print-directory -j"$$(nproc)" $(2) && $(MAKE) --no-print-directory $(3); \
		status=$$?; [ -z "$$SUDO_UID" ] || chown -R "$$SUDO_UID:$$SUDO_GID" $(BUILD); exit $$status
endef

demo:
	$(call with_packages,demo,all $(BUILD)/demo-service,run-demo)

test:
	$(call with_packages,test,all test-programs fuzzers deb static lint,unit fuzz e2e)

bench:
	$(call with_packages,bench,all bench-programs,run-bench)

$(BUILD)/demo-service: demo/service.cpp
	$(call quiet,CXX) $(CXX) -std=c++17 -O2 $(WARNINGS) $< -lOpenCL -ltbb -pthread -o $@

.PHONY: run-demo
run-demo:
	@demo/run $(BUILD)

include packaging/packaging.mk
include user/agent/agent.mk tests/tests.mk $(filter-out tests/tests.mk,$(wildcard tests/*.mk))

-include $(SKELETONS:.skel.h=.bpf.d) $(USER_OBJECTS:.o=.d)
