# What the tests of the agent need. Included by the Makefile.
.PHONY: test-agent-cycles test-pocl7

test-programs: $(addprefix $(OUT)/subjects/,opencl_queues opencl_extension one_thread hip_timed)

$(OUT)/subjects/opencl_queues: TEST_FLAGS += -Iinclude
$(OUT)/subjects/opencl_queues: $(wildcard include/*.h)
$(BUILD)/tidy/user/agent/embedded.c.ok: TIDY_FLAGS += -DAGENT_LIBRARY=\"\"

test-agent-cycles: all test-programs
	AGENT_CYCLES=100 TIME_LIMIT=900 BUILD=$(BUILD) tests/e2e/run test_agent_comes_and_goes

# The agent's OpenCL tests on conda-forge's PoCL 7 and its loader, which micromamba installs.
POCL7 ?= $(abspath $(BUILD))/pocl7
test-pocl7: all test-programs
	test -d $(POCL7) || micromamba create -qy -p $(POCL7) -c conda-forge 'pocl=7.*'
	LD_PRELOAD=$(POCL7)/lib/libOpenCL.so.1 OCL_ICD_VENDORS=$(POCL7)/etc/OpenCL/vendors \
		BUILD=$(BUILD) tests/e2e/run agent_on_opencl
