EXTENSION = audit_fdw
MODULE_big = audit_fdw
VERSION = 1.0

top := $(patsubst %/,%,$(dir $(firstword $(MAKEFILE_LIST))))
in_tree = $(sort $(patsubst $(top)/%,%,$(wildcard $(addprefix $(top)/,$(1)))))

OBJS = $(patsubst %.c,%.o,$(call in_tree,src/*.c src/*/*.c))
DATA_built = audit_fdw--$(VERSION).sql
REGRESS = $(basename $(notdir $(call in_tree,sql/*.sql)))

PG_CPPFLAGS = -I$(top)/src
SHLIB_LINK = -lz -lzstd -llz4

PG_CONFIG ?= pg_config
PGXS := $(shell $(PG_CONFIG) --pgxs)
include $(PGXS)

$(OBJS): $(call in_tree,src/*.h src/*/*.h)

$(DATA_built): $(call in_tree,src/*.sql) $(call in_tree,src/*/*.sql)
	cat $^ > $@
