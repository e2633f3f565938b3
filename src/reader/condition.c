/*
 * condition.c
 *		An expression that is evaluated for each row of a batch.
 *
 * A batch runs ahead of the rows that the query has asked for. So an error that is no fault of the
 * record's, such as a division by zero in WHERE, is kept and raised only if the query reaches it.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/datum.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "convert/guard.h"
#include "reader/condition.h"

void
evaluator_init(Evaluator *evaluator, Columns *columns, ParamListInfo parameters,
			   bool filters_reject)
{
	TupleTableSlot *slot = MakeSingleTupleTableSlot(
		CreateTupleDescCopy(RelationGetDescr(columns->relation)), &TTSOpsVirtual);

	*evaluator = (Evaluator){columns, CreateStandaloneExprContext(), filters_reject};
	evaluator->context->ecxt_scantuple = ExecStoreAllNullTuple(slot);
	evaluator->context->ecxt_param_list_info = parameters;
	slot->tts_tableOid = RelationGetRelid(columns->relation);
}

static void
compile(void *argument)
{
	Condition *condition = argument;

	condition->state = ExecInitExprWithParams(condition->expression,
											  condition->evaluator->context->ecxt_param_list_info);
}

static Node *
unlabelled(Node *node)
{
	return IsA(node, RelabelType) ? (Node *) ((RelabelType *) node)->arg : node;
}

static void
prepare_comparison(Condition *condition)
{
	OpExpr *operator=(OpExpr *) condition->expression;
	FmgrInfo *function;
	Node *variable;
	Const *constant;
	int side;

	if (!IsA(operator, OpExpr) ||
		list_length(operator->args) != 2 || operator->opresulttype != BOOLOID)
		return;
	side = IsA(linitial(operator->args), Const);
	variable = unlabelled(list_nth(operator->args, side));
	constant = list_nth(operator->args, !side);
	if (!IsA(variable, Var) || ((Var *) variable)->varattno <= 0 || !IsA(constant, Const) ||
		constant->constisnull || !func_strict(operator->opfuncid))
		return;

	function = palloc(sizeof(FmgrInfo));
	fmgr_info(operator->opfuncid, function);
	fmgr_info_set_expr((Node *) operator, function);
	condition->comparison = palloc0(SizeForFunctionCallInfo(2));
	InitFunctionCallInfoData(*condition->comparison, function, 2, operator->inputcollid, NULL,
							 NULL);
	condition->comparison->args[!side].value = constant->constvalue;
	condition->column_argument = side;
}

/* Whether the filter's only columns hold the file's name. */
bool
filter_is_about_file(const Columns *columns, Expr *filter)
{
	Bitmapset *attributes = attributes_in((Node *) filter, columns->count);

	for (int attnum = -1; (attnum = bms_next_member(attributes, attnum)) >= 0;)
		if (column_at(columns, attnum)->options->metadata != METADATA_FILE)
			return false;
	return !bms_is_empty(attributes);
}

/* The expression must have been planned. Marks the columns in it as needed. */
Condition *
condition_make(Evaluator *evaluator, Purpose purpose, Expr *expression, Column *target, Fault fault)
{
	Condition *condition = palloc(sizeof(Condition));
	Columns *columns = evaluator->columns;

	*condition = (Condition){evaluator, purpose, expression, target, fault};
	condition->attributes = attributes_in((Node *) expression, columns->count);
	columns_need(columns, condition->attributes,
				 purpose == PURPOSE_FILTER ? NEED_SURVIVORS : NEED_ALL);
	condition->inputs = palloc(bms_num_members(condition->attributes) * sizeof(Column *));
	for (int attnum = -1; (attnum = bms_next_member(condition->attributes, attnum)) >= 0;)
		if (!column_at(columns, attnum)->attribute->attisdropped)
			condition->inputs[condition->ninputs++] = column_at(columns, attnum);
	if (target != NULL || condition->ninputs == 1)
		condition->fault.column = (target != NULL ? target : condition->inputs[0])->attnum;

	condition->catchable = expression_is_catchable((Node *) expression);
	condition->is_about_file =
		purpose == PURPOSE_FILTER && filter_is_about_file(columns, expression);
	condition->guarded = condition->catchable || purpose != PURPOSE_FILTER ||
						 evaluator->filters_reject || condition->is_about_file;
	if (condition->guarded && !condition->catchable)
		evaluator->needs_subtransactions = true;
	else
		compile(condition);
	if (condition->catchable)
		prepare_comparison(condition);
	return condition;
}

static inline Datum
evaluate(Condition *condition, int row, bool *isnull)
{
	ExprContext *context = condition->evaluator->context;
	FunctionCallInfo call = condition->comparison;
	Datum result;

	if (call == NULL)
	{
		for (int i = 0; i < condition->ninputs; i++)
		{
			const Column *input = condition->inputs[i];

			context->ecxt_scantuple->tts_values[input->attnum - 1] = input->values[row];
			context->ecxt_scantuple->tts_isnull[input->attnum - 1] = input->nulls[row];
		}
		return ExecEvalExpr(condition->state, context, isnull);
	}
	if ((*isnull = condition->inputs[0]->nulls[row]))
		return (Datum) 0;
	call->args[condition->column_argument].value = condition->inputs[0]->values[row];
	call->isnull = false;
	result = FunctionCallInvoke(call);
	*isnull = call->isnull;
	return result;
}

static int
rank_of(const Condition *condition)
{
	if (condition->target != NULL)
		return column_rank(condition->target);
	return condition->purpose == PURPOSE_FILTER ? RANK_OF_FILTER : RANK_OF_CHECK;
}

static void
fail_row(const Condition *condition, int row, Fault fault)
{
	Batch *batch = condition->batch;

	if (condition->target != NULL)
		condition->target->nulls[row] = true;
	fault.rank = rank_of(condition);
	if (condition->target != NULL && batch->nulls_bad_values)
		batch->marks[batch->rows[row].record] |= MARK_NULLED;
	else
		batch_reject_row(batch, row, fault);
}

static void
store_generated(const Condition *condition, int row, Datum value, bool isnull)
{
	Column *target = condition->target;
	MemoryContext caller = MemoryContextSwitchTo(condition->batch->memory);

	target->nulls[row] = isnull;
	if (!isnull)
		target->values[row] =
			datumCopy(value, target->attribute->attbyval, target->attribute->attlen);
	MemoryContextSwitchTo(caller);
}

static void
apply_to_row(void *argument, int row)
{
	Condition *condition = argument;
	Batch *batch = condition->batch;
	MemoryContext memory = condition->evaluator->context->ecxt_per_tuple_memory;
	MemoryContext caller;
	Datum result;
	bool isnull;

	if (batch->dropped[row] && (condition->purpose == PURPOSE_FILTER ||
								!batch_row_is_open(batch, row, rank_of(condition))))
		return;
	if (!memory->isReset)
		MemoryContextReset(memory);
	caller = MemoryContextSwitchTo(memory);
	result = evaluate(condition, row, &isnull);
	MemoryContextSwitchTo(caller);

	if (condition->purpose == PURPOSE_FILTER)
		batch->dropped[row] = isnull || !DatumGetBool(result);
	else if (condition->purpose == PURPOSE_GENERATE)
		store_generated(condition, row, result, isnull);
	else if (!isnull && !DatumGetBool(result))
		fail_row(condition, row, condition->fault);
}

static bool
uses_its_surroundings(Node *node, void *context)
{
	return node != NULL && (IsA(node, Var) || IsA(node, CaseTestExpr) ||
							expression_tree_walker(node, uses_its_surroundings, context));
}

/* Collects parts such as $1::int, which use no column. */
static bool
find_constant_parts(Node *node, List **parts)
{
	if (node != NULL &&
		(IsA(node, FuncExpr) || IsA(node, OpExpr) || IsA(node, CoerceViaIO) ||
		 IsA(node, CoerceToDomain)) &&
		!uses_its_surroundings(node, NULL))
	{
		*parts = lappend(*parts, node);
		return false;
	}
	return expression_tree_walker(node, find_constant_parts, parts);
}

typedef struct ConstantTest
{
	Condition *condition;
	List *parts;
} ConstantTest;

static void
run_constant_part(void *argument, int index)
{
	ConstantTest *test = argument;
	ExprContext *context = test->condition->evaluator->context;
	MemoryContext caller = MemoryContextSwitchTo(context->ecxt_per_tuple_memory);
	bool isnull;

	(void) ExecEvalExpr(
		ExecInitExprWithParams(list_nth(test->parts, index), context->ecxt_param_list_info),
		context, &isnull);
	MemoryContextSwitchTo(caller);
}

static void
constant_part_failed(void *argument, int index, ErrorData *error)
{
	Condition *condition = ((ConstantTest *) argument)->condition;
	MemoryContext caller = MemoryContextSwitchTo(GetMemoryChunkContext(condition));

	condition->constant_errors =
		lappend(condition->constant_errors, makeString(pstrdup(error->message)));
	MemoryContextSwitchTo(caller);
}

/* Whether a part that uses no column raises this error, which is then the query's own. */
static bool
is_error_of_constant(Condition *condition, const ErrorData *error)
{
	if (!condition->constants_are_tried)
	{
		ConstantTest test = {condition};

		(void) find_constant_parts((Node *) condition->expression, &test.parts);
		guard_run(
			&(Guard){!condition->catchable, NULL, run_constant_part, constant_part_failed, &test},
			list_length(test.parts));
		condition->constants_are_tried = true;
	}
	return condition->constant_errors != NIL &&
		   list_member(condition->constant_errors, makeString(error->message));
}

static bool
is_failed_conversion(int sqlstate)
{
	return sqlstate == ERRCODE_INVALID_TEXT_REPRESENTATION ||
		   sqlstate == ERRCODE_STRING_DATA_RIGHT_TRUNCATION ||
		   sqlstate == ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE ||
		   sqlstate == ERRCODE_INVALID_DATETIME_FORMAT ||
		   sqlstate == ERRCODE_DATETIME_FIELD_OVERFLOW ||
		   sqlstate == ERRCODE_INVALID_CHARACTER_VALUE_FOR_CAST;
}

static void
row_failed(void *argument, int row, ErrorData *error)
{
	Condition *condition = argument;
	Fault fault = condition->fault;

	fault.sqlstate = error->sqlerrcode;
	if (condition->purpose == PURPOSE_FILTER &&
		!(condition->evaluator->filters_reject && is_failed_conversion(error->sqlerrcode) &&
		  !is_error_of_constant(condition, error)))
		fault.fatal = batch_keep_error(condition->batch, error);
	/* A generated column's error can quote other columns, which the user may not select. */
	else if (condition->purpose != PURPOSE_GENERATE ||
			 condition->evaluator->columns->all_are_visible)
		fault.revealing = batch_keep_message(condition->batch, error->message);
	fail_row(condition, row, fault);
}

void
conditions_apply(List *conditions, Batch *batch)
{
	ListCell *cell;

	foreach(cell, conditions)
	{
		Condition *condition = lfirst(cell);

		condition->batch = batch;
		if (condition->purpose == PURPOSE_GENERATE)
			memset(condition->target->nulls, true, batch->nrows);
		if (condition->guarded)
			guard_run(&(Guard){!condition->catchable, compile, apply_to_row, row_failed, condition},
					  batch->nrows);
		else
			for (int row = 0; row < batch->nrows; row++)
				apply_to_row(condition, row);
	}
}

typedef struct FileTest
{
	Condition *condition;
	bool excluded;
} FileTest;

static void
compile_file_test(void *argument)
{
	compile(((FileTest *) argument)->condition);
}

static void
run_file_test(void *argument, int index)
{
	FileTest *test = argument;
	bool isnull;
	Datum result = ExecEvalExprSwitchContext(test->condition->state,
											 test->condition->evaluator->context, &isnull);

	test->excluded = isnull || !DatumGetBool(result);
}

/* The file is read then, and its rows meet the error. */
static void
file_test_failed(void *argument, int index, ErrorData *error)
{
	((FileTest *) argument)->excluded = false;
}

/* For a filter that is about the file. */
bool
condition_excludes_file(Condition *condition, Datum file_name)
{
	ExprContext *context = condition->evaluator->context;
	FileTest test = {condition};

	for (int i = 0; i < condition->ninputs; i++)
	{
		context->ecxt_scantuple->tts_values[condition->inputs[i]->attnum - 1] = file_name;
		context->ecxt_scantuple->tts_isnull[condition->inputs[i]->attnum - 1] = false;
	}
	guard_run(
		&(Guard){!condition->catchable, compile_file_test, run_file_test, file_test_failed, &test},
		1);
	ResetExprContext(context);
	return test.excluded;
}
