/*
 * verdict.h
 *		Acts on a batch's faults: counts them, logs them, and ends the scan or the file.
 */
#ifndef AUDIT_FDW_VERDICT_H
#define AUDIT_FDW_VERDICT_H

#include "reader/state.h"

extern void verdict_admit(Reader *reader);
extern void verdict_count(Reader *reader, int from, int to);
extern void verdict_log(Reader *reader, int from, int to);
extern void verdict_settle(Reader *reader, int upto);
extern bool verdict_is_error(const Reader *reader);
extern void verdict_set_status(Reader *reader);
extern void verdict_announce(Reader *reader, const Tally *tally);
extern void verdict_reject_late(Reader *reader, Reject *reject, const Fault *fault);
extern void verdict_end_scan(Reader *reader);

extern Reject reject_of_record(Reader *reader, int index);
extern void reject_describe(const Reader *reader, Reject *reject, const Fault *fault, bool reveal);

#endif
