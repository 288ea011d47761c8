# The scout, a second BPF object, and the subjects of the tests of awkward targets.
$(BUILD)/scout.bpf.o: bpf/scout.bpf.c | packages-present
	$(call quiet,BPF) $(CLANG) $(BPF_FLAGS) $(WARNINGS) -MMD -MP -c $< -o $@

$(BUILD)/scout.skel.h: $(BUILD)/scout.bpf.o
	$(call quiet,SKEL) $(BPFTOOL) gen object $(BUILD)/linked_scout.bpf.o $< && \
		$(BPFTOOL) gen skeleton $(BUILD)/linked_scout.bpf.o name scout_bpf >$@

$(BUILD)/user/probe/scout.o $(BUILD)/tidy/user/probe/scout.c.ok: $(BUILD)/scout.skel.h

-include $(BUILD)/scout.bpf.d

test-programs: $(OUT)/subjects/lifecycles $(OUT)/subjects/opencl_stub.so
