/*
 * piece.h
 *		Cuts a piece from the middle of a file, before it is known where its first record starts.
 */
#ifndef AUDIT_FDW_PIECE_H
#define AUDIT_FDW_PIECE_H

#include "reader/state.h"

extern void piece_guess_records(Reader *reader, Range piece);
extern void piece_confirm_records(Reader *reader, Range piece, const Cursor *truth);

#endif
