# What the tests of the reports need. Included by the Makefile.
.PHONY: lint-page

lint: lint-page

lint-page:
	tsc --noEmit --allowJs --checkJs --strict --noUnusedLocals --skipLibCheck --target es2021 \
		--lib es2021,dom,dom.iterable --typeRoots user/report/page $(wildcard user/report/page/*.js)

# Unpacked, since installing them would start servers that listen on every address. In Debian 12,
# promtool is part of the server's package.
PROMETHEUS_TOOLS := $(OUT)/subjects/promtool $(OUT)/subjects/prometheus-node-exporter

test-programs: $(PROMETHEUS_TOOLS)

$(PROMETHEUS_TOOLS):
	$(call quiet,UNPACK) scripts/packages unpack \
		$$(apt-cache show $(@F) 2>/dev/null | grep -q '^Package:' && echo $(@F) || echo prometheus) \
		/usr/bin/$(@F) >$@ && chmod +x $@
