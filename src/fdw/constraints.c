/*
 * constraints.c
 *		Keeps the planner from trusting constraints that a file need not meet.
 *
 * From 17 on it folds "id IS NULL" to false and drops "id IS NOT NULL" on a NOT NULL column, which
 * would then go unchecked. And constraint exclusion skips a table whose constraints contradict the
 * query, which is right only while they are enforced.
 */
#include "postgres.h"

#include "access/xact.h"
#include "catalog/pg_inherits.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/appendinfo.h"
#include "optimizer/clauses.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/plancat.h"
#include "optimizer/planner.h"
#include "optimizer/restrictinfo.h"
#include "parser/parsetree.h"

#include "compat.h"
#include "fdw/fdw.h"
#include "options/identity.h"
#include "options/switches.h"

static get_relation_info_hook_type next_relation_info;
static create_upper_paths_hook_type next_upper_paths;

/* No hook reaches constraint exclusion, so it is switched off until this query is planned. */
static PlannerGlobal *suspender = NULL;
static int suspended_exclusion;
static SubTransactionId suspended_in;

static void
resume_exclusion(void)
{
	if (suspender != NULL)
		constraint_exclusion = suspended_exclusion;
	suspender = NULL;
}

static bool
has_null_test(Node *node, void *context)
{
	return node != NULL &&
		   (IsA(node, NullTest) || expression_tree_walker(node, has_null_test, context));
}

static bool
has_audited_partition(Oid parent)
{
	ListCell *cell;

	foreach(cell, find_all_inheritors(parent, NoLock, NULL))
		if (is_audit_table(lfirst_oid(cell)))
			return true;
	return false;
}

static void
distrust_constraints(PlannerInfo *root, Oid relid, bool is_parent, RelOptInfo *rel)
{
	if (next_relation_info != NULL)
		next_relation_info(root, relid, is_parent, rel);

	if (is_parent && known_not_null(rel) != NULL &&
		has_null_test((Node *) root->parse->jointree, NULL) && has_audited_partition(relid))
		forget_not_null(rel);
	if (rel->fdwroutine == NULL || rel->fdwroutine->GetForeignUpperPaths != add_aggregate_paths)
		return;
	forget_not_null(rel);
	if (suspender == NULL && !policy_for_query(options_of_table(relid)).enforce_constraints)
	{
		suspender = root->glob;
		suspended_in = GetCurrentSubTransactionId();
		suspended_exclusion = constraint_exclusion;
		constraint_exclusion = CONSTRAINT_EXCLUSION_OFF;
	}
}

static void
after_upper_paths(PlannerInfo *root, UpperRelationKind stage, RelOptInfo *input, RelOptInfo *output,
				  void *extra)
{
	if (stage == UPPERREL_FINAL && root->glob == suspender && root->parent_root == NULL)
		resume_exclusion();
	if (next_upper_paths != NULL)
		next_upper_paths(root, stage, input, output, extra);
}

static void
restore_from(PlannerInfo *root, RelOptInfo *rel, Node *tree)
{
	ListCell *cell;

	if (IsA(tree, JoinExpr))
	{
		restore_from(root, rel, ((JoinExpr *) tree)->larg);
		restore_from(root, rel, ((JoinExpr *) tree)->rarg);
	}
	if (!IsA(tree, FromExpr))
		return;
	foreach(cell, ((FromExpr *) tree)->fromlist)
		restore_from(root, rel, lfirst(cell));
	foreach(cell, (List *) ((FromExpr *) tree)->quals)
	{
		Node *clause = lfirst(cell);

		/* An outer join that can null the column is among the clause's relations. */
		if (has_null_test(clause, NULL) && !contain_volatile_functions(clause) &&
			!contain_subplans(clause) &&
			bms_equal(pull_varnos(root, clause), rel->top_parent_relids))
			rel->baserestrictinfo = lappend(
				rel->baserestrictinfo,
				make_simple_restrictinfo(root, (Expr *) clause_for_partition(root, clause, rel)));
	}
}

/*
 * The query that loads this library by expanding a partitioned table has already dropped its
 * parent's IS NOT NULL conditions. They go back on the partition.
 */
void
restore_lost_null_tests(PlannerInfo *root, RelOptInfo *rel)
{
	if (rel->top_parent_relids != NULL && root->qual_security_level == 0 &&
		known_not_null(find_base_rel(root, bms_singleton_member(rel->top_parent_relids))) != NULL)
		restore_from(root, rel, (Node *) root->parse->jointree);
}

static void
on_transaction_event(XactEvent event, void *argument)
{
	resume_exclusion();
}

static void
on_subtransaction_event(SubXactEvent event, SubTransactionId self, SubTransactionId parent,
						void *argument)
{
	if (event == SUBXACT_EVENT_ABORT_SUB && self <= suspended_in)
		resume_exclusion();
}

void
install_constraint_hooks(void)
{
	next_relation_info = get_relation_info_hook;
	get_relation_info_hook = distrust_constraints;
	next_upper_paths = create_upper_paths_hook;
	create_upper_paths_hook = after_upper_paths;
	RegisterXactCallback(on_transaction_event, NULL);
	RegisterSubXactCallback(on_subtransaction_event, NULL);
}
