# The agent's library, which the binary embeds. It runs in the target, so it takes none of the
# flags that are meant for bpfprof, such as a sanitizer's. Included by the Makefile.
AGENT_LIBRARY := $(BUILD)/agent/libbpfprof-agent.so
# With Clang, or with string instructions for its small copies, a wrapped call costs more.
AGENT_CC ?= gcc
AGENT_FLAGS := -std=gnu11 -D_GNU_SOURCE -Iinclude -O2 -fno-strict-aliasing -fPIC \
	-fvisibility=hidden -fno-plt -mstringop-strategy=unrolled_loop

$(AGENT_LIBRARY): $(wildcard user/agent/library/* include/*.h include/gpu/*.h)
	$(call quiet,AGENT) $(AGENT_CC) $(AGENT_FLAGS) $(WARNINGS) -shared -s $(filter %.c %.S,$^) \
		-Wl,-soname,$(@F),-z,now,-z,nodelete,-z,defs -o $@

$(BUILD)/user/agent/embedded.o: $(AGENT_LIBRARY) user/agent/stub.s
$(BUILD)/user/agent/embedded.o: USER_FLAGS += -DAGENT_LIBRARY='"$(AGENT_LIBRARY)"'
