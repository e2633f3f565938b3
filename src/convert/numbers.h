/*
 * numbers.h
 *		Numbers as other locales write them.
 */
#ifndef AUDIT_FDW_NUMBERS_H
#define AUDIT_FDW_NUMBERS_H

#include "convert/converter.h"

extern bool respell_number(const Converter *converter, Field *field, StringInfo buffer,
						   Misspelling *wrong);
extern const char *advice_on_number(const Converter *converter, Field field);

#endif
