<!-- Drive through poses, and plan again once a second. A car cannot spin on the spot, so the only recovery is to forget old obstacles and try again. -->
<root BTCPP_format="4" main_tree_to_execute="PathTrackerThroughPoses">
  <BehaviorTree ID="PathTrackerThroughPoses">
    <RecoveryNode number_of_retries="3">
      <PipelineSequence>
        <RateController hz="1.0">
          <Sequence>
            <RemovePassedGoals input_goals="{goals}" output_goals="{goals}" radius="1.0"/>
            <ComputePathThroughPoses goals="{goals}" path="{path}" planner_id="GridBased"/>
          </Sequence>
        </RateController>
        <FollowPath path="{path}"/>
      </PipelineSequence>
      <Sequence>
        <ClearEntireCostmap service_name="global_costmap/clear_entirely_global_costmap"/>
        <Delay name="LookAgain" delay_msec="1500"><AlwaysSuccess/></Delay>
      </Sequence>
    </RecoveryNode>
  </BehaviorTree>
</root>
