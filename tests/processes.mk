# What the tests of awkward targets and old kernels need. Included by the Makefile.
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
	$(call quiet,KERNEL) scripts/packages unpack $(KERNEL_6_12) '/boot/vmlinuz-*' >$@

.PHONY: test-endurance
ENDURANCE_SECONDS ?= 600
test-endurance: all $(OUT)/subjects/full_load
	@BUILD=$(BUILD) tests/e2e/endurance.sh $(ENDURANCE_SECONDS)
