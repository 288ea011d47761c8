# Installing, the Debian package and the static binary. Included by the Makefile.
.PHONY: install uninstall deb static

PREFIX ?= /usr/local
VERSION := $(shell sed -n 's/.*define VERSION "\(.*\)"/\1/p' user/version.h)
DEB := $(BUILD)/bpfprof_$(VERSION)_amd64.deb
MANUAL := README.md CHANGELOG.md $(filter-out %.in,$(wildcard docs/*.*))
ROOT = $(DESTDIR)$(PREFIX)

all: $(BUILD)/bpfprof.1

$(BUILD)/bpfprof.1: docs/bpfprof.1.in packaging/man-page.sh $(BUILD)/bpfprof
	$(call quiet,MAN) packaging/man-page.sh $(BUILD)/bpfprof <$< >$@

install: all
	install -D -m 755 $(BUILD)/bpfprof "$(ROOT)/bin/bpfprof"
	install -D -m 644 $(BUILD)/bpfprof.1 "$(ROOT)/share/man/man1/bpfprof.1"
	install -D -m 644 packaging/completion.bash "$(ROOT)/share/bash-completion/completions/bpfprof"
	install -D -m 644 -t "$(ROOT)/share/doc/bpfprof" LICENSE $(filter-out docs/%,$(MANUAL))
	install -D -m 644 -t "$(ROOT)/share/doc/bpfprof/docs" $(filter docs/%,$(MANUAL))

uninstall:
	rm -f "$(ROOT)/bin/bpfprof" "$(ROOT)/share/man/man1/bpfprof.1" \
		"$(ROOT)/share/bash-completion/completions/bpfprof"
	rm -rf "$(ROOT)/share/doc/bpfprof"

deb: $(DEB)

$(DEB): $(BUILD)/bpfprof.1 LICENSE $(MANUAL) $(wildcard packaging/*)
	@scripts/packages check deb
	@rm -rf $(BUILD)/deb && $(MAKE) -s install PREFIX=/usr DESTDIR=$(BUILD)/deb/debian/bpfprof
	$(call quiet,DEB) packaging/deb.sh $(BUILD)/deb $(VERSION) && mv $(BUILD)/deb/$(@F) $@

static: $(BUILD)/static/bpfprof $(BUILD)/static/NOTICES

ZYDIS_ARCHIVE ?= $(BUILD)/static/libZydis.a

$(BUILD)/static/libZydis.a:
	@scripts/packages check static
	$(call quiet,ZYDIS) CC="$(CC)" packaging/static-zydis.sh $@

$(BUILD)/static/bpfprof: $(BUILD)/bpfprof $(ZYDIS_ARCHIVE) $(wildcard packaging/*.c)
	$(call quiet,LINK) $(CC) -D_GNU_SOURCE -O2 -fPIE $(WARNINGS) $(LDFLAGS) -static-pie -s \
		-Wl,--wrap=dlopen,--wrap=getpwuid,--wrap=getpwuid_r,--wrap=getpwnam_r,-Map=$@.map \
		$(USER_OBJECTS) $(ZYDIS_ARCHIVE) $$(pkg-config --static --libs $(LIBRARIES)) -liberty -lm \
		$(filter %.c,$^) -o $@

$(BUILD)/static/NOTICES: $(BUILD)/static/bpfprof LICENSE packaging/notices.sh
	$(call quiet,NOTICE) { cat LICENSE && packaging/notices.sh $<.map; } >$@
