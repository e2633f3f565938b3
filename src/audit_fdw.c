/*
 * audit_fdw.c
 *		The library's entry point.
 */
#include "postgres.h"

#include "fmgr.h"

PG_MODULE_MAGIC;
