# The scout, a second BPF object, and the subjects of the tests of awkward targets.
$(BUILD)/scout.bpf.o: bpf/scout.bpf.c | packages-present
	$(call quiet,BPF) $(CLANG) $(BPF_FLAGS) $(WARNINGS) -MMD -MP -c $< -o $@

$(BUILD)/scout.skel.h: $(BUILD)/scout.bpf.o
	$(call quiet,SKEL) $(BPFTOOL) gen object $(BUILD)/linked_scout.bpf.o $< && \
		$(BPFTOOL) gen skeleton $(BUILD)/linked_scout.bpf.o name scout_bpf >$@

$(BUILD)/user/probe/scout.o $(BUILD)/tidy/user/probe/scout.c.ok: $(BUILD)/scout.skel.h

-include $(BUILD)/scout.bpf.d

test-programs: $(OUT)/subjects/lifecycles $(OUT)/subjects/opencl_stub.so $(OUT)/subjects/i386_program

$(OUT)/subjects/opencl_stub.so: TEST_FLAGS += -Wl,-z,noseparate-code

$(OUT)/subjects/i386_program: tests/subjects/i386_program.S
	$(call quiet,CC) $(CC) -m32 -nostdlib -static $< -o $@

# Debian 12 has this kernel beside its own.
ifneq ($(filter e2e test%,$(MAKECMDGOALS)),)
KERNEL_6_12 := $(shell apt-cache depends linux-image-6.12-cloud-amd64 2>/dev/null | \
	awk '/Depends/ { print $$2; exit }')
e2e: $(if $(KERNEL_6_12),$(OUT)/vmlinuz-6.12)
endif

$(OUT)/vmlinuz-6.12:
	$(call quiet,KERNEL) mkdir -p $@.deb && cd $@.deb && \
		apt-get -qq -o APT::Sandbox::User=root download $(KERNEL_6_12) && \
		dpkg-deb --fsys-tarfile *.deb | tar -xO --wildcards './boot/vmlinuz-*' >../$(@F) && \
		cd .. && rm -r $(@F).deb

.PHONY: test-endurance
ENDURANCE_SECONDS ?= 600
test-endurance: all $(OUT)/subjects/full_load
	@BUILD=$(BUILD) tests/e2e/endurance.sh $(ENDURANCE_SECONDS)
