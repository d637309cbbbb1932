<?xml version="1.0" encoding="UTF-8"?>
{% macro field(label, value) %}<qtimetadatafield><fieldlabel>{{ label }}</fieldlabel><fieldentry>{{ value }}</fieldentry></qtimetadatafield>{% endmacro %}
{% macro material(text, type="html") %}<material><mattext texttype="text/{{ type }}">{{ text }}</mattext></material>{% endmacro %}
{% macro otherwise(feedback) %}<respcondition continue="Yes"><conditionvar><other/></conditionvar><displayfeedback feedbacktype="Response" linkrefid="{{ feedback }}"/></respcondition>{% endmacro %}
<questestinterop xmlns="http://www.imsglobal.org/xsd/ims_qtiasiv1p2">
<assessment ident="{{ name }}" title="Convolutional networks">
<qtimetadata>{{ field("cc_maxattempts", 1) }}</qtimetadata>
<section ident="root_section">
{% for topic, entries in bank.items() %}
<section ident="{{ identifier(name, topic) }}" title="{{ topics[topic].title }}">
<selection_ordering><selection><selection_number>1</selection_number></selection></selection_ordering>
{% for entry in entries %}
{% set several = entry.blanks | length > 1 %}
<item ident="{{ identifier(name, entry.identifier) }}" title="{{ entry.name }}">
  <itemmetadata><qtimetadata>{{ field("question_type", "fill_in_multiple_blanks_question" if several else "numerical_question") }}{{ field("points_possible", 1) }}</qtimetadata></itemmetadata>
  <presentation>
    {{ material("<div>" ~ entry.html("question", fields=markers(entry.blanks) if several else ()) ~ "</div>") }}
    {% for blank in entry.blanks if several %}
    {% set number = loop.index %}
    <response_lid ident="response_blank{{ number }}">
      {{ material("blank%d" % number, "plain") }}
      <render_choice>
        {% for text in spellings(blank.answers[0]) %}
        <response_label ident="{{ 100 * number + loop.index0 }}">{{ material(text, "plain") }}</response_label>
        {% endfor %}
      </render_choice>
    </response_lid>
    {% else %}
    <response_str ident="response1" rcardinality="Single"><render_fib fibtype="Decimal"><response_label ident="answer1"/></render_fib></response_str>
    {% endfor %}
  </presentation>
  <resprocessing>
    <outcomes><decvar maxvalue="100" minvalue="0" varname="SCORE" vartype="Decimal"/></outcomes>
    {{ otherwise("general_fb") }}
    {% for blank in entry.blanks if several %}
    <respcondition continue="Yes">
      <conditionvar><varequal respident="response_blank{{ loop.index }}">{{ 100 * loop.index }}</varequal></conditionvar>
      <setvar action="Add" varname="SCORE">{{ plain(100 / loop.length) }}</setvar>
    </respcondition>
    {% else %}
    {% for answer in entry.blanks[0].answers if answer.right %}
    <respcondition continue="No">
      <conditionvar><or>
        <varequal respident="response1">{{ plain(answer.value) }}</varequal>
        <and><vargte respident="response1">{{ plain(answer.value - answer.tolerance) }}</vargte><varlte respident="response1">{{ plain(answer.value + answer.tolerance) }}</varlte></and>
      </or></conditionvar>
      <setvar action="Set" varname="SCORE">100</setvar>
    </respcondition>
    {% endfor %}
    {{ otherwise("general_incorrect_fb") }}
    {% endfor %}
  </resprocessing>
  <itemfeedback ident="general_fb"><flow_mat>{{ material(entry.html("working")) }}</flow_mat></itemfeedback>
  <itemfeedback ident="general_incorrect_fb"><flow_mat>{{ material(entry.html("slips")) }}</flow_mat></itemfeedback>
</item>
{% endfor %}
</section>
{% endfor %}
</section>
</assessment>
</questestinterop>
